export { planMarkdown } from './plan-markdown';
export { planMermaid } from './plan-mermaid';
export { planText } from './plan-text';
