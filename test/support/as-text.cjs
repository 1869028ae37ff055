// A Jest transform that gives a file as its text, as the build does for a style sheet.
module.exports = { process: (text) => ({ code: `module.exports = ${JSON.stringify(text)};` }) };
