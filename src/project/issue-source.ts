import { withSoundDependencies } from "../backlog/imported.ts";
import type { ListingSource } from "../backlog/listed-source.ts";
import type { Settings } from "../config/schema.ts";
import { usualRepo } from "../trackers/github/board-tracker.ts";
import { fetchIssues } from "../trackers/github/selection.ts";

/** A pipeline's `github_issues`. */
export const issueSource = (root: string, settings: Settings): ListingSource => ({
  params: {
    label: {
      type: ["string", "array"],
      description: "An issue needs them all. The default is github_labels.",
      default: null,
    },
    milestone: { type: ["string", "number"], description: "Its title or number", default: null },
    repo: { type: "string", description: "OWNER/NAME. The default is pr_remote's.", default: null },
    limit: { type: "integer", minimum: 1, description: "At most this many at a time, the oldest first", default: null },
    watch: { type: "boolean", description: "Whether a run that may wait stays for new issues", default: false },
  },
  pollSeconds: settings.github_poll_seconds,
  forgets: true,
  isEndless: ({ watch }) => watch === true,

  async tasks({ label, milestone, repo, limit }) {
    const selection = {
      repo: await usualRepo(root, settings, repo ? String(repo) : undefined),
      labels: label
        ? [label].flat().flatMap((names) =>
            String(names)
              .split(",")
              .map((name) => name.trim()),
          )
        : settings.github_labels,
      milestone: milestone ? String(milestone) : undefined,
      limit: limit ? Number(limit) : undefined,
    };
    return withSoundDependencies((await fetchIssues(root, settings, selection, { patient: true })).tasks).tasks;
  },
});
