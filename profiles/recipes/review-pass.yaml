# A reviewer that cannot edit, and a fixer for what it finds. It ends ok once a review finds nothing.
params:
  reviewer: # an agent file
  fixer: # an agent file
  max_rounds: 3 # reviews
pipeline:
  loop:
    max: "{{params.max_rounds}}"
    do:
      # There is something to fix after a review, or when the work was sent back here along a wire.
      - switch:
          on: iter.previous != ""
          cases:
            true:
              - agent: { uses: "{{params.fixer}}" }
          default: []
      - id: reviewer
        agent:
          uses: "{{params.reviewer}}"
          permission_mode: read
          fresh: true
          prompt: |
            Review the work against the task. If it can land as it is, report success. If anything must change, or the
            task is not done, report failure and list each point with its file and line. Another agent gets that list.
      # A reviewer with a structured answer may also say so there.
      - switch:
          on: >-
            steps.reviewer.?outputs.?approved.orValue(size(steps.reviewer.?outputs.?findings.orValue([])) == 0)
          cases:
            false:
              - end: { outcome: fail, message: "The review asks for changes.\n\n{{steps.reviewer.output}}" }
          default: []
