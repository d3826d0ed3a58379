project: { id: graphql_api, name: GraphQL API, type: graphql_api, workspace: . }
description: A GraphQL service. The schema must be valid, operations must fit it and the tests must pass.

guidance:
  - The schema is a contract with clients that you cannot update. Add fields, and mark old ones @deprecated with a reason, instead of renaming or removing them.
  - A new argument or input field must be optional or have a default. Make an output field non-null only if its resolver cannot fail alone.
  - Change the SDL, the resolvers and the stored operations together. Regenerate a printed schema or generated types, and never edit them by hand.
  - Batch lookups under a list with a loader made for each request, and paginate any list that can grow.
  - Authorise where the data is loaded, since a type can be reached by many paths.
  - Follow the schema's conventions for names, mutation payloads and errors, describe each new type and field, and keep internal details out of errors.
  - Test by executing operations, and assert on errors as well as data, because a failed request can still have status 200.

review_points:
  - Does every query that a released client may send still work and mean the same?
  - If a new non-null field fails, how much of the response goes with it?
  - Is the new data authorised on every path that reaches it?
  - How many backend calls does a list of 100 make, and what limits page size and depth?
  - Can a client tell an expected failure of a mutation from a fault, and retry safely?
  - Do the tests execute real operations, including a refused one?

verification:
  commands:
    - { name: schema, command: "node {profile_dir}/checks/graphql-schema.js", required: true }
    - { name: tests, command: "node {profile_dir}/checks/tests.js", required: true }
    - { name: breaking-changes, command: "node {profile_dir}/checks/graphql-breaking.js", required: false }

plan:
  - id: collect-api-requirements
    kind: intake
    title: Collect the API's requirements
    description: Write down the operations that clients need, who may call them, and how they can fail.
    acceptance_criteria:
      - Each operation has its inputs, result, errors and access rule
  - id: inspect-schema
    kind: analysis
    title: Inspect the schema
    description: Compare the schema and its resolvers with the requirements, and write down the gaps.
    depends_on: [collect-api-requirements]
    acceptance_criteria:
      - Each requirement is matched to fields or listed as a gap
  - id: generate-api-autotests
    kind: testing
    title: Write the API tests
    description: Write tests that execute each required operation against the schema.
    depends_on: [inspect-schema]
    acceptance_criteria:
      - Tests assert on data and errors
      - Nulls, pagination and refused access are covered
  - id: run-api-tests
    kind: verification
    title: Run the API tests
    description: Run the tests, and trace each failure to the test, the schema or a resolver.
    depends_on: [generate-api-autotests]
    acceptance_criteria:
      - The tests pass, and what was mended is written down
  - id: human-api-review
    kind: review
    title: Prepare the API review
    description: Summarise the schema's changes and the test results for a person to approve.
    depends_on: [run-api-tests]
    human_gate: true
    acceptance_criteria:
      - Each breaking change and deprecation is listed with what clients must do
