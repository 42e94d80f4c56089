# Quiet Kedro without touching the handlers of a program that imports bakeoff.
version: 1
incremental: true
loggers:
  kedro:
    level: CRITICAL
