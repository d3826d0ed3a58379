/** Folders that hold installed dependencies. */
export const DEPENDENCIES = ["node_modules", ".venv", "venv", ".tox"];

/** Folders and files that tools make again by themselves. None of them is anybody's work. */
export const CACHES = [
  ...DEPENDENCIES,
  ...[".gradle", ".cache", ".turbo", ".eslintcache", ".next", ".parcel-cache", ".nyc_output", ".hypothesis"],
  ...["__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".coverage", ".DS_Store"],
];

export const isCache = (path: string): boolean => path.split("/").some((part) => CACHES.includes(part));
