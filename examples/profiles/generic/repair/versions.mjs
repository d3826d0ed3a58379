export const isVersion = (text) => /^\d+\.\d+\.\d+$/.test(text);

export const newest = (versions) => versions.toSorted(new Intl.Collator("en", { numeric: true }).compare).at(-1);
