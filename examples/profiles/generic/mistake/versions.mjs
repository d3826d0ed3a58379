export const isVersion = (text) => /^\d+\.\d+\.\d+$/.test(text);

export const newest = (versions) => versions.toSorted().at(-1);
