-- Thread pools, with the tasks that wait in their queues.
-- @param limit=30 The number of rows.
with recursive pool_classes as (
  select address from classes where name = 'java.util.concurrent.ThreadPoolExecutor'
  union all
  select c.address from classes c join pool_classes p on c.super = p.address
),
pools as (
  select o.address as executor, field(o.address, 'workQueue', 'ref') as queue
  from pool_classes c join objects o on o.class_address = c.address
)
select executor, class_name(queue) as queue_class, size(queue) as waiting,
       retained_size(queue) as retained_size, path_signature(executor) as path
from pools
order by waiting desc, executor
limit $limit;
