description: Every file that a build has seen, and what became of it.
grain: One row per version of a file. Growth is not a new version; other content is.
key: [source_id]
rules:
  - status in ('ingested', 'partial', 'duplicate', 'ignored', 'rejected')
  - status not in ('ignored', 'rejected') or message is not null
columns:
  source_id: Stays the same while the file grows.
  root: The folder or URL that was given to `build`.
  path: Below the root, with forward slashes.
  version: 1, and one more each time the file was overwritten with other content.
  is_present: False once it was deleted, moved or overwritten. Its runs stay.
  format: The reader that took it. Null if none did.
  status: ingested, partial (cut inside a record), duplicate, ignored (no log) or rejected (a log that cannot be read).
  message: Why it was not read whole, and what to do.
  size_bytes: As stored, when it was last read.
