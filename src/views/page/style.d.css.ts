// The build gives a style sheet that is imported here as its text.
declare const text: string;
export default text;
