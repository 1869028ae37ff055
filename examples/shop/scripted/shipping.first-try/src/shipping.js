const CENTS_PER_KILOGRAM = 400;
const FREE_FROM = 10000;

export function shippingFor({ lines, subtotal }) {
  if (subtotal >= FREE_FROM) return 0;
  const weight = lines.reduce((sum, { grams, quantity }) => sum + grams * quantity, 0);
  return Math.round(weight / 1000) * CENTS_PER_KILOGRAM;
}
