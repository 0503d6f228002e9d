batch_size: 64
learning_rate: 0.002
max_epochs: 12
model_name: resnet34
precision: bf16-mixed
betas: !!python/tuple
- 0.9
- 0.95
