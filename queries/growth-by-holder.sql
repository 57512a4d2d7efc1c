-- The fields whose holdings grew most, from the snapshot `before` to `after`.
-- An object's holder is its owner, or its path if only the JDK holds it. Rows may overlap: a map's
-- growth includes that of the fields of its entries.
-- @param min_objects=10 List a holder that gained so many objects of its own.
-- @param min_bytes=65536 List a holder whose own objects gained so many bytes.
-- @param limit=20 The number of rows.
with live as (
  select -1 as sign, address, class_name, shallow_size from before.objects where reachable
  union all
  select 1 as sign, address, class_name, shallow_size from after.objects where reachable
),
held as (
  select *, coalesce(owner(address), path_signature(address)) as label from live
),
by_label as (
  select label, class_name, sum(sign) as objects, sum(sign * shallow_size) as bytes from held group by 1, 2
),
by_class as (
  select stable_name(label) as holder, stable_name(class_name) as class_name,
         sum(objects) as objects, sum(bytes) as bytes, array_agg(label) as labels
  from by_label
  group by 1, 2
),
grown as (
  -- The class to name is the user's own, where one grew.
  select holder, array_distinct(flatten(array_agg(labels))) as labels,
         first_value(class_name order by objects > 0 and class_name !~ '^(java|jdk|sun)\.|\]$' desc, bytes desc, class_name) as class_name,
         first_value(objects order by objects > 0 and class_name !~ '^(java|jdk|sun)\.|\]$' desc, bytes desc, class_name) as objects
  from by_class
  group by holder
  having sum(objects) >= $min_objects or sum(bytes) >= $min_bytes
  order by sum(bytes) desc, holder
  limit 5 * $limit
),
retained as (
  select g.holder, g.class_name, g.objects, h.sign, retained_set_size(h.address) as bytes
  from (select holder, class_name, objects, unnest(labels) as label from grown) g
  join held h on h.label = g.label
  group by 1, 2, 3, 4
)
select holder, class_name, objects as added_objects, sum(sign * bytes) as added_size,
       sum(case when sign = 1 then bytes else 0 end) as retained_size
from retained
group by 1, 2, 3
order by added_size desc, holder
limit $limit;
