# For the `do:` of human.approve. An agent that reports without a word is asked once more.
params:
  responder: # an agent file
pipeline:
  loop:
    max: 2
    until: steps.response.output != ""
    do:
      - id: response
        agent:
          uses: "{{params.responder}}"
          prompt: |
            {{comment.by}} is reviewing this work, and says:

            {{comment.text}}

            Answer in the message of your report, which they will read. Change the work only if they ask for that. If
            you disagree, say why.
