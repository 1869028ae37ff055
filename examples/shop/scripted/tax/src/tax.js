const RATE = 0.2;

export const taxFor = ({ lines }) =>
  lines
    .filter(({ category }) => category !== 'books')
    .reduce((sum, { cents, quantity }) => sum + Math.round(cents * quantity * RATE), 0);
