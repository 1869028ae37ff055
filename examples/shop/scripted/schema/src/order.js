import { findProduct } from './catalog.js';

function lineOf({ sku, quantity }) {
  const product = findProduct(sku);
  if (!product) throw new Error(`Unknown SKU: ${sku}`);
  if (!Number.isInteger(quantity) || quantity < 1) throw new Error(`Bad quantity of ${sku}: ${quantity}`);
  return { ...product, quantity };
}

export function createOrder(cart) {
  if (cart.length === 0) throw new Error('The cart is empty');
  const lines = cart.map(lineOf);
  return { lines, subtotal: lines.reduce((sum, { cents, quantity }) => sum + cents * quantity, 0) };
}
