-- Thread pools, with the tasks that wait in their queues.
-- @param limit=30 The number of rows.
with pools as (
  select this as executor, field(this, 'workQueue', 'ref') as queue from instanceof."java.util.concurrent.ThreadPoolExecutor"
)
select executor, class_name(queue) as queue_class, size(queue) as waiting,
       retained_size(queue) as retained_size, owner(executor) as owner
from pools
order by waiting desc, executor
limit $limit;
