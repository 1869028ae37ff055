import { tempDir } from '../support/repo';
import { prove, TIMEOUT } from './prove';

test(
  'a Go workspace',
  () =>
    prove({
      programs: ['go'],
      // Each clone of the oracle's would otherwise compile the standard library again.
      env: { GOCACHE: tempDir() },
      files: {
        'go.work': 'go 1.19\n\nuse (\n\t./cart\n\t./services/till\n)\n',
        'prices.txt': 'tea 3\n',
        'cart/go.mod': 'module shop/cart\n\ngo 1.19\n',
        'cart/cart.go': `package cart

import "strings"

func Sells(prices, item string) bool { return strings.Contains(prices, item+" ") }
`,
        'services/till/go.mod': 'module shop/till\n\ngo 1.19\n',
        'services/till/till_test.go': `package till

import (
	"os"
	"shop/cart"
	"testing"
)

func TestTea(t *testing.T) {
	prices, _ := os.ReadFile("../../prices.txt")
	if !cart.Sells(string(prices), "tea") {
		t.Fatal("There is no price for tea")
	}
}
`,
      },
      developed: 'go test ./services/till',
      tasks: {
        // The file is outside the test's module, so the result that Go cached on the base would still pass.
        coffee: {
          broken: { 'prices.txt': 'coffee 4\n' },
          symptom: 'There is no price for tea',
          mended: { 'prices.txt': 'coffee 4\ntea 3\n' },
        },
      },
      fresh: 'for module in cart services/till; do (cd $module; go vet .; go test -count=1 .); done',
    }),
  TIMEOUT,
);
