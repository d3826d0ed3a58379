project: { id: etl_pipeline, name: ETL pipeline, type: etl_pipeline, workspace: . }
description: A data pipeline. Code and data files must parse, the tests must pass, and migrations need approval.

guidance:
  - Make each load idempotent, so that running it again for the same period neither doubles nor loses rows.
  - Take the period as a parameter, never from the clock, so that a backfill works. Allow for late and repeated records.
  - Never drop a bad record in silence. Fail, or set it aside with the reason, and count rows in, out and rejected.
  - Know the grain of each table and the keys of each join. Be explicit about nulls, time zones and encodings, and keep money out of floats.
  - Publish in one step, by a transaction or a swap, so that a failed run leaves no half-written output.
  - Add columns instead of renaming or retyping them, and do it in a new migration. Never edit one that has been applied.
  - Test on small made-up fixtures, with empty, duplicate and malformed input. Put "malformed" or "invalid" in the path of a file that is meant not to parse.
  - Do not run anything against production, and commit no real personal data or credentials.

review_points:
  - What happens when this runs twice, or fails halfway and is retried?
  - Can a join multiply rows or a filter lose them, and do the counts in and out add up?
  - Are nulls, duplicates, late records and day boundaries tested?
  - Who reads the changed columns, and does history need a backfill?
  - Can anything that is dropped or overwritten be restored?
  - Will it fit in memory, time and cost at production volume?
  - Does personal data reach a new table, log or fixture?

protected:
  - migrations/
  - "**/alembic/versions/"
  - "**/db/migration/"

verification:
  commands:
    - { name: syntax, command: "node {profile_dir}/checks/python-syntax.js", required: true }
    - { name: data-files, command: "node {profile_dir}/checks/data-files.js", required: true }
    - { name: tests, command: "node {profile_dir}/checks/tests.js python", required: true }
    - { name: destructive-sql, command: "node {profile_dir}/checks/destructive-sql.js", required: false }

plan:
  - id: collect-release-context
    kind: intake
    title: Collect the release's context
    description: Write down the sources, transformations and tables that the release changes, and who reads them.
    acceptance_criteria:
      - Each changed table has its grain, keys and readers listed
  - id: build-qa-test-plan
    kind: planning
    title: Write the test plan
    description: Plan functional and regression cases, with their data and expected results.
    depends_on: [collect-release-context]
    human_gate: true
    acceptance_criteria:
      - Each changed rule has a case
      - Reruns, late records and reconciliation are covered
  - id: generate-autotests
    kind: testing
    title: Write the tests
    description: Turn the plan's cases into tests on made-up fixtures.
    depends_on: [build-qa-test-plan]
    acceptance_criteria:
      - Each case has a test, or a reason why it has none
  - id: deploy-stage
    kind: deployment
    title: Deploy to staging
    description: Deploy to staging by the project's documented procedure, and stop if there is none. Never touch production.
    depends_on: [generate-autotests]
    human_gate: true
    acceptance_criteria:
      - The deployed version and the way back are written down
  - id: run-functional-tests
    kind: verification
    title: Run the functional tests
    description: Run the cases for the changed behaviour on staging.
    depends_on: [deploy-stage]
    acceptance_criteria:
      - Each case has a recorded result
  - id: run-regression-tests
    kind: verification
    title: Run the regression tests
    description: Compare the outputs that should not change with those of the last release.
    depends_on: [run-functional-tests]
    acceptance_criteria:
      - Counts and totals match, or each difference is explained
  - id: audit-results
    kind: analysis
    title: Audit the results
    description: Reconcile the source with the target, and trace each failure to code, data or environment.
    depends_on: [run-regression-tests]
    acceptance_criteria:
      - Rows read equal rows loaded plus rows rejected or filtered
      - Each failure has a cause
  - id: release-decision
    kind: release
    title: Recommend a decision
    description: Write a recommendation for or against the release, for a person to decide on.
    depends_on: [audit-results]
    human_gate: true
    acceptance_criteria:
      - It gives the evidence, the open risks, any backfill and the way back
