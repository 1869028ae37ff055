// The page's own files. They are the same for every repository, so they need no token.
import { browserFile } from '../api/served';

export interface Content {
  type: string;
  text: string;
}

const PAGE = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>execgraph</title>
<link rel="icon" href="/icon.svg">
<link rel="stylesheet" href="/browser.css">
<script defer src="/browser.js"></script>
</head>
<body><noscript>This page needs JavaScript.</noscript><div id="app"></div></body>
</html>
`;

const ICON =
  '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16" fill="#2d6fd2" stroke="#2d6fd2">' +
  '<path d="M13 3L3 8L13 13" fill="none"/><circle cx="3" cy="8" r="2"/><circle cx="13" cy="3" r="2"/><circle cx="13" cy="13" r="2"/></svg>';

/** Read once, so that an upgrade does not give an old server a new page. */
export const readFiles = async (): Promise<Map<string, Content>> =>
  new Map([
    ['/', { type: 'text/html', text: PAGE }],
    ['/icon.svg', { type: 'image/svg+xml', text: ICON }],
    ['/browser.js', { type: 'text/javascript', text: await browserFile('js') }],
    ['/browser.css', { type: 'text/css', text: await browserFile('css') }],
  ]);
