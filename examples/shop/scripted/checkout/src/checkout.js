import { discountFor } from './discounts.js';
import { createOrder } from './order.js';
import { shippingFor } from './shipping.js';
import { taxFor } from './tax.js';

export function checkout(cart, code) {
  const order = createOrder(cart);
  const discount = discountFor(order, code);
  const shipping = shippingFor(order);
  const tax = taxFor(order);
  return { ...order, discount, shipping, tax, total: order.subtotal - discount + shipping + tax };
}
