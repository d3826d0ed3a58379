project: { id: generic, name: Generic, type: generic, workspace: . }
description: Any project. It adds no checks, guidance or review to your own settings.

plan:
  - id: intake
    kind: intake
    title: Understand the request
    description: Read the request and the code that it concerns, and write down what must be true when it is done.
    acceptance_criteria:
      - The scope and any open questions are written down
  - id: execute
    kind: development
    title: Make the change
    description: Make the smallest change that meets the request, in the project's own style.
    depends_on: [intake]
    acceptance_criteria:
      - Everything in the agreed scope is done
  - id: verify
    kind: verification
    title: Verify the change
    description: Run the project's checks, and compare the result with the request.
    depends_on: [execute]
    human_gate: true
    acceptance_criteria:
      - The checks pass
      - The result and anything left undone are written down
