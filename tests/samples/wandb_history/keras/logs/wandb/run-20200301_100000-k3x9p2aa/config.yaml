wandb_version: 1

epochs:
  desc: null
  value: 3
