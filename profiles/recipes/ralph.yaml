# A fresh context each round. The files and the last round's report are all that an agent knows of those before it.
params:
  agent: # an agent file
  max_rounds: 10
pipeline:
  loop:
    max: "{{params.max_rounds}}"
    until: steps.round.outputs.status == "complete"
    do:
      - id: round
        agent:
          uses: "{{params.agent}}"
          fresh: true
          prompt: |
            This is round {{iter.index}} of at most {{params.max_rounds}}, and you remember none of the others. Look
            at the files and at `git log` to see how far the task has got, then do the next part of it well. Report
            success only if the whole task is done. If it is not, report failure and say what is left: that starts
            the next round.

            {{has(steps.round) ? "What the last round reported: " + steps.round.output : ""}}
      - git.commit: { message: "{{item.id}}, round {{iter.index}}" }
      - verify
