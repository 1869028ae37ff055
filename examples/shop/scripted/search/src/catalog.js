const products = [
  { sku: 'mug', name: 'Enamel Mug', cents: 1200, grams: 300, category: 'kitchen' },
  { sku: 'kettle', name: 'Camp Kettle', cents: 3400, grams: 900, category: 'kitchen' },
  { sku: 'guide', name: 'Field Guide', cents: 1800, grams: 400, category: 'books' },
];

export const findProduct = (sku) => products.find((product) => product.sku === sku);

export const search = (text) => products.filter(({ name }) => name.toLowerCase().includes(text.toLowerCase()));
