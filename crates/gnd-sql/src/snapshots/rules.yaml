# A rule for each way that a plan is asked of a database. The snapshots beside this file hold their SQL.
version: 1
facts:
  orders: { ENGINE: $URL, table: orders, key: id, edge: [id, parent], types: { placed: date } }
rules:
  unique: { in: orders, unique: id }
  required: { in: orders, where: id > 0, required: [name, total] }
  references: { in: orders, references: { parent: orders.id } }
  arithmetic: { in: orders, check: "round(abs(total) * 2, 1) between 0 and 500" }
  texts: { in: orders, check: "length(trim(name)) > 1 and upper(name) like 'A%'" }
  dates: { in: orders, check: "placed + interval '1' day > date '2026-01-01'" }
  count: { in: orders, count: { per: parent, min: 2, max: 9 } }
  aggregate: { in: orders, aggregate: { per: parent, check: "avg(total) < 100" } }
  edges: { in: orders, where: total > 0, forbid: { from: "1", to: "2" } }
  local: { in: orders, aggregate: { check: "sum(total / id) > 0" } }
