-- The shape of each class: its superclass, depth, size and slots.
-- The table `class_fields` has its fields, where the snapshot records them.
-- @param pattern='' A regular expression for class names.
-- @param limit=50 The number of rows.
select name as class_name, super_name, depth, instance_size, instance_slots, reference_slots, instance_count
from classes
where not is_array and name ~ class_pattern($pattern)
order by instance_count desc, class_name, address
limit $limit;
