-- What one object alone keeps alive, one level down, by class.
-- To go deeper, run it again on a row's largest object.
-- @param address=0x0 The object; 0x0 is the top of the tree.
-- @param limit=30 The number of rows.
with children as (
  select unnest(dominated(object_at($address))) as child where require(object_at($address), 'live')
  union all
  select address from objects where object_at($address) is null and $address = 0 and reachable and dominator is null
)
select class_name(child) as class_name,
       count(*) as objects,
       sum(bytes) as retained_size,
       first_value(child order by bytes desc, address_of(child)) as largest
from (select child, retained_size(child) as bytes from children)
group by 1
order by retained_size desc, class_name
limit $limit;
