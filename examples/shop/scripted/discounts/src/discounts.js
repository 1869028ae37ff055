const RATES = new Map([['WELCOME10', 0.1]]);

export function discountFor(order, code) {
  if (code === undefined) return 0;
  if (!RATES.has(code)) throw new Error(`Unknown code: ${code}`);
  return Math.round(order.subtotal * RATES.get(code));
}
