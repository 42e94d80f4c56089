# `kedro run` shows one line per step and then the verdict, in place of Kedro's own log.
version: 1
incremental: true
loggers:
  kedro:
    level: CRITICAL
  kedro_viz:
    level: ERROR
