# The same three problems, one after the other.
version: 1
project:
  id: one-at-a-time
  outcome: Three unrelated bugs are fixed.
execution_policy:
  require_human_activation: false
  parallel_execution: never
verification:
  required_checks: [npm test]
nodes:
  refunds:
    title: Show refunds with the sign first
    goal_condition: formatMoney(-250) gives -$2.50, where it now gives $-2.50. A test shows it.
    files: [src/money.js, test/money.test.js]

  search:
    title: Search in any letter case
    goal_condition: search('kettle') finds the Camp Kettle. A test shows it.
    files: [src/catalog.js, test/catalog.test.js]

  addresses:
    title: Accept a plus sign in an address
    goal_condition: isEmail('orders+mugs@example.com') is true. A test shows it.
    files: [src/email.js, test/email.test.js]
