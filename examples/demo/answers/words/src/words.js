export const countWords = (text) => text.split(/\s+/).length;
