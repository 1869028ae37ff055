# One agent at a time, which reviews its own work in the conversation that made it.
version: 1
project:
  id: solo
  outcome: An order knows its tax.
execution_policy:
  require_human_activation: false
  parallel_execution: never
  reviews: [self]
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
