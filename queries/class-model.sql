-- The shape of each class: its superclass, its size and the fields that it declares.
-- @param pattern='' A regular expression for class names.
-- @param limit=50 The number of rows.
with declared as (
  select class_address, string_agg(type || ' ' || name, ', ' order by name) as fields
  from class_fields
  where not is_static
  group by class_address
)
select name as class_name, super_name, depth, instance_size, instance_slots, reference_slots, instance_count, fields
from classes left join declared on class_address = address
where not is_array and name ~ $pattern
order by instance_count desc, class_name, address
limit $limit;
