// The data behind `luge demo`.

export const demoConfig = `connections:
  shop: { type: duckdb, path: ./shop.duckdb }
  out: { type: local, path: ./out }
  mart: { type: duckdb, path: ./mart.duckdb }
shares:
  acme:
    source: shop
    store: out
    schedule: 3s
    tables:
      products: {}
      page_views: { method: append, cursor: viewed_at }
      orders: { method: update-append, key: id, cursor: updated_at, deleteFlag: is_deleted }
    destinations:
      analytics: { connection: mart }
      globex: { connection: out, prefix: lake, format: { type: lake }, keepHistory: 1h }
`;

const newOrders = (count: string, age: string): string => `
  INSERT INTO orders
  SELECT nextval('order_ids'), 1 + floor(random() * 40), 'placed', 5 + random() * 200, false, now() - ${age}
  FROM range(${count});`;

const newViews = (count: string, age: string): string => `
  INSERT INTO page_views SELECT '/products/' || (1 + floor(random() * 40))::INT, now() - ${age} FROM range(${count});`;

const lastMonth = `to_seconds(random() * 30 * 86400)`;

export const openShop = `
  CREATE TABLE products AS
  SELECT n::INT AS id, ['Steel', 'Ash', 'Carbon', 'Birch'][1 + n % 4] || ' ' || ['sled', 'runner', 'helmet', 'visor', 'glove'][1 + n % 5] AS name,
    (19.9 + n * 3)::DECIMAL(8,2) AS price
  FROM range(1, 41) AS numbers(n);
  CREATE SEQUENCE order_ids;
  CREATE TABLE orders (id BIGINT PRIMARY KEY, product_id INT, status TEXT, amount DECIMAL(10,2), is_deleted BOOLEAN, updated_at TIMESTAMPTZ);
  CREATE TABLE page_views (path TEXT, viewed_at TIMESTAMPTZ);
  ${newOrders('20000', lastMonth)}
  ${newViews('100000', lastMonth)}`;

export const doBusiness = `
  ${newOrders('25', 'to_seconds(0)')}
  ${newViews('300', 'to_seconds(0)')}
  UPDATE orders SET status = CASE status WHEN 'placed' THEN 'paid' ELSE 'shipped' END, updated_at = now()
  WHERE status <> 'shipped' AND NOT is_deleted AND random() < 0.002;
  UPDATE orders SET is_deleted = true, updated_at = now() WHERE status = 'placed' AND NOT is_deleted AND random() < 0.0002;
  UPDATE products SET price = price + 1 WHERE random() < 0.004;`;

/** What each delivered table should equal. */
export const shopTables = {
  products: 'SELECT * FROM products',
  page_views: 'SELECT * FROM page_views',
  orders: 'SELECT * FROM orders WHERE NOT is_deleted',
};
