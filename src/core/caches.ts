/**
 * Ignored folders that hold only installed dependencies or caches. They are trusted not to change what a check
 * proves, and the landing queue keeps them between checks. Any other ignored file might be source that never lands.
 */
export const CACHES = [
  ...["node_modules", ".venv", "venv", ".tox", ".gradle", ".cache", ".turbo", ".eslintcache"],
  ...["__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".coverage", ".DS_Store"],
];

export const isCache = (path: string): boolean => path.split("/").some((part) => CACHES.includes(part));
