-- Twelve columns of an ordinary shop. Every value comes from md5, so the table is the same each time.
SET timezone = 'UTC';
SET maintenance_work_mem = '512MB';
-- A larger table begins earlier, so that no row is stamped in the future.
SELECT TIMESTAMPTZ '2024-01-01' - greatest(:rows - 3000000, 0) * INTERVAL '10 seconds' AS start \gset
CREATE TABLE orders (
  id bigint NOT NULL, customer_id int, status text, amount numeric(18,2), quantity int,
  discount double precision, is_gift boolean, ship_date date,
  created_at timestamptz, updated_at timestamptz, note text, country text);
INSERT INTO orders
SELECT i,
  1 + a % 500000,
  (ARRAY['pending','paid','shipped','delivered','cancelled'])[1 + b % 5],
  ((c % 500000) * 0.01)::numeric(18,2),
  1 + d % 20,
  ((a / 500000 + b / 5) % 5000) / 10000.0::float8,
  (c / 500000) % 10 = 0,
  DATE '2024-01-01' + (i / 8640) + (d / 20) % 14,
  :'start'::timestamptz + (i::bigint * 10000000 + a % 1000000) * INTERVAL '1 microsecond',
  :'start'::timestamptz + (i::bigint * 10000000 + 1000000 + b % 8000000) * INTERVAL '1 microsecond',
  CASE WHEN i % 10 = 0 THEN NULL ELSE
    (ARRAY['Leave at door','Call on arrival','Fragile, handle with care','Gift wrap please','Deliver after 5pm','Ring "side" bell','Hold at depot','Café pickup'])[1 + (d / 280) % 8]
    || '; ' || (ARRAY['web','mobile app','phone','store','partner'])[1 + (d / 2240) % 5]
    || ' order ref ' || substr(h, 1, 16 + (d / 11200) % 17) END,
  (ARRAY['US','GB','DE','FR','CA','AU','JP','BR','IN','NL','SE','ES','IT','MX','SG','CH','PL','IE','NZ','KR'])[1 + (b / 25000) % 20]
FROM (SELECT i, h,
        ('x' || substr(h, 1, 7))::bit(28)::int a,  ('x' || substr(h, 9, 7))::bit(28)::int b,
        ('x' || substr(h, 17, 7))::bit(28)::int c, ('x' || substr(h, 25, 7))::bit(28)::int d
      FROM (SELECT i, md5(i::text) h FROM generate_series(1, :rows) i OFFSET 0) s OFFSET 0) t;
ALTER TABLE orders ADD PRIMARY KEY (id);
VACUUM (FREEZE, ANALYZE) orders;
CHECKPOINT;
