export const isVersion = (text) => /^\d+\.\d+\.\d+$/.test(text);
