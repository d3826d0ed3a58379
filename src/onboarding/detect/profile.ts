import type { Evidence } from "./detector.ts";

export interface SuggestedProfile {
  name: string;
  /** The file or folder that speaks for it. */
  file: string;
}

const MANIFESTS = ["package.json", "pyproject.toml", "requirements.txt", "setup.py", "Pipfile", "Gemfile", "go.mod"];
const OTHER_CODE = ["Cargo.toml", "pom.xml", "build.gradle", "build.gradle.kts"];

/** The built-in profile that the top of a project speaks for; null for `generic`. The narrower kinds go first. */
export function detectProfile({ first, hasFolder, text }: Evidence): SuggestedProfile | null {
  const needing = (library: RegExp) => MANIFESTS.find((name) => library.test(text(name) ?? ""));
  const signs = {
    graphql_api: () =>
      first("schema.graphql", "schema.graphqls", "schema.gql") ??
      needing(
        /@apollo\/server|apollo-server|graphql-yoga|mercurius|strawberry-graphql|\bgraphene\b|\bariadne\b|gqlgen/,
      ),
    etl_pipeline: () =>
      first("dbt_project.yml", "airflow.cfg", "dagster.yaml", "meltano.yml") ??
      needing(/apache-airflow|\b(dagster|prefect|luigi|pyspark|dbt-core)\b/) ??
      (hasFolder("dags") ? "dags/" : undefined),
    python_backend: () =>
      first("manage.py", "pyproject.toml", "setup.py") ?? needing(/^(django|flask|fastapi|pytest)\b/im),
    documentation: () =>
      first("mkdocs.yml", "book.toml", "docusaurus.config.js", "docusaurus.config.ts", "antora.yml") ??
      (hasFolder("docs") && !first(...MANIFESTS, ...OTHER_CODE) && !hasFolder("src") ? "docs/" : undefined),
  };
  for (const [name, sign] of Object.entries(signs)) {
    const file = sign();
    if (file) return { name, file };
  }
  return null;
}
