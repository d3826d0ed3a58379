# The default loop. A failed check or a conflict goes round again, with its output, to the same agent.
pipeline:
  loop:
    max: attempts # 1 + max_task_retries
    do:
      - agent: {}
      - verify: {}
      - land: {}
