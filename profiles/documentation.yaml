project: { id: documentation, name: Documentation, type: documentation, workspace: . }
description: Documentation in Markdown. Links and anchors must resolve.

guidance:
  - Check each command, option, default and example against the code, and run it where that is safe. Report what you could not confirm instead of guessing.
  - "Write each page for one reader with one purpose: to learn, to do a task, to look something up or to understand. Put prerequisites before steps."
  - Use the project's own terms, tone and heading style. Link to a fact instead of repeating it.
  - Use relative links. When you move a page or reword a heading, update the links to it, the navigation and any redirects.
  - Give code blocks a language, images alternative text, and links words that say where they lead.
  - Edit the source of a generated page, not the page. Do not rewrap text or change code that the task does not concern.
  - Leave no placeholders, and put no real credentials or personal data in examples.

review_points:
  - Is each statement true of the code as it is now?
  - Could a newcomer follow the steps as written, and tell that they worked?
  - Can the page be found from the navigation or a related page?
  - Does it repeat or contradict another page, or use a new word for an old thing?
  - Does a moved page or reworded heading break links from outside?
  - Does a warning come before any step that cannot be undone?

verification:
  commands:
    - { name: links, command: "node {profile_dir}/checks/markdown-links.js", required: true }
    - { name: placeholders, command: "node {profile_dir}/checks/placeholders.js", required: false }

plan:
  - id: collect-doc-context
    kind: intake
    title: Collect the context
    description: Write down who the readers are, what they need to do, and which code and pages hold the facts.
    acceptance_criteria:
      - Missing and outdated pages are listed, each with its source
  - id: draft-docs
    kind: documentation
    title: Draft the pages
    description: Write or update the listed pages, with examples.
    depends_on: [collect-doc-context]
    acceptance_criteria:
      - Each page is complete, and linked from the navigation or another page
  - id: verify-docs
    kind: verification
    title: Verify the pages
    description: Follow the steps and run the examples as a reader would, and correct what differs.
    depends_on: [draft-docs]
    acceptance_criteria:
      - Examples give the results shown
      - Links and anchors resolve
  - id: human-doc-review
    kind: review
    title: Prepare the review
    description: Summarise the changed pages for a person to approve.
    depends_on: [verify-docs]
    human_gate: true
    acceptance_criteria:
      - Claims that could not be confirmed are listed
