# A schema, three features that don't depend on each other, then their integration.
version: 1
project:
  id: shop
  outcome: A customer's cart becomes an order with the right total.
  boundary: ['src/**', 'test/**']
execution_policy:
  require_human_activation: false
  parallel_execution: allowed
  max_active_groups: 3
verification:
  required_checks: [npm test]
nodes:
  schema:
    title: Define the order
    goal_condition: >-
      src/order.js exports createOrder(cart), which turns [{ sku, quantity }] into { lines, subtotal }.
      A line is the catalogue's product with its quantity.
    files: [src/order.js, test/order.test.js]
    acceptance:
      - An empty cart, an unknown SKU and a quantity that is not a whole number above 0 each throw.
    verification:
      required_checks: [node --test test/order.test.js]

  discounts:
    title: Add discount codes
    depends_on: [schema]
    goal_condition: >-
      src/discounts.js exports discountFor(order, code), in cents. WELCOME10 takes 10% off the subtotal.
    files: [src/discounts.js, test/discounts.test.js]
    acceptance:
      - No code gives 0, and an unknown code throws.
    verification:
      required_checks: [node --test test/discounts.test.js]

  shipping:
    title: Charge for shipping
    depends_on: [schema]
    goal_condition: >-
      src/shipping.js exports shippingFor(order), in cents: 400 for each kilogram or part of one.
    files: [src/shipping.js, test/shipping.test.js]
    acceptance:
      - Shipping is free from a subtotal of 10000.
    verification:
      required_checks: [node --test test/shipping.test.js]

  tax:
    title: Work out tax
    depends_on: [schema]
    goal_condition: >-
      src/tax.js exports taxFor(order), in cents: 20% of each line's full price.
    files: [src/tax.js, test/tax.test.js]
    acceptance:
      - Books are not taxed.
    verification:
      required_checks: [node --test test/tax.test.js]

  checkout:
    title: Check out a cart
    depends_on: [discounts, shipping, tax]
    goal_condition: >-
      src/checkout.js exports checkout(cart, code), which returns the order with its discount, shipping, tax and total.
    files: [src/checkout.js, test/checkout.test.js]
    acceptance:
      - Two mugs and a guide with WELCOME10 come to 4660.
    verification:
      required_checks: [node --test test/checkout.test.js]
