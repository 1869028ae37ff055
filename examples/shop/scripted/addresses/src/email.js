export const isEmail = (text) => /^[\w.+-]+@[\w-]+(\.[\w-]+)+$/.test(text);
