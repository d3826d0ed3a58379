project: { id: python_backend, name: Python backend, type: python_backend, workspace: . }
description: A Python service or library. Changed files must compile and the tests must pass.

guidance:
  - Use the project's own environment and package manager. Declare a new dependency where the others are, and update the lock file.
  - Give new behaviour a test, and a bug fix a test that fails without it. Never skip, loosen or delete a test to get a pass.
  - Tests must not need the network, the real clock or a shared database.
  - Keep routes, response shapes, status codes and public signatures compatible unless the task says otherwise.
  - Validate input where it enters, check authorisation on each new route, and pass SQL values as parameters.
  - Give outbound calls a timeout, keep blocking calls out of async code, and catch only the exceptions that you can handle.
  - Change the database with a new migration that the running version survives. Never edit one that has been applied.
  - Read secrets from the environment, and keep them and personal data out of logs.

review_points:
  - Would the tests fail without this change, and do they cover its error paths?
  - Does each new route check who is calling, and that the object is theirs?
  - Do existing callers still get the same fields, status codes and exceptions?
  - Is there a query in a loop, a result with no limit, or an outbound call with no timeout?
  - What is left behind if the request fails halfway, is retried, or runs twice at once?
  - Can any migration run on a large table while the previous version is still serving?

verification:
  commands:
    - { name: syntax, command: "node {profile_dir}/checks/python-syntax.js", required: true }
    - { name: tests, command: "node {profile_dir}/checks/tests.js python", required: true }
    - { name: lint, command: "node {profile_dir}/checks/python-lint.js", required: false }

plan:
  - id: decompose-feature
    kind: planning
    title: Break the feature down
    description: "Write a short design: the interfaces, the data changes, and the steps in order."
    human_gate: true
    acceptance_criteria:
      - Each step can be tested alone
      - Migrations and breaking changes are named
  - id: implement-feature
    kind: development
    title: Implement the feature
    description: Build what the design describes, with its validation and error handling.
    depends_on: [decompose-feature]
    acceptance_criteria:
      - Each step of the design is implemented
      - Existing tests pass
  - id: generate-tests
    kind: testing
    title: Write the tests
    description: Test the feature through its public interface.
    depends_on: [implement-feature]
    acceptance_criteria:
      - Success, bad input and refused access are each tested
      - The new tests fail without the feature
  - id: run-quality-gates
    kind: verification
    title: Pass the quality gates
    description: Run the tests and the project's linter and type checker, and mend what the feature broke.
    depends_on: [generate-tests]
    acceptance_criteria:
      - All pass, with no rule or test switched off
  - id: review-and-release
    kind: release
    title: Prepare the release
    description: Write the release notes for a person to approve. Do not publish or deploy.
    depends_on: [run-quality-gates]
    human_gate: true
    acceptance_criteria:
      - The notes give the changes, any migration and the way back
