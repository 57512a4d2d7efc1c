-- Live thread pools, with the tasks that wait in their queues and the commonest class among them.
-- It knows the pools of the JDK, Tomcat, Jetty and Netty. `waiting` is NULL if the queue is no known collection.
-- @param limit=30 The number of rows.
with recursive pool_classes as (
  select address, name like '%.ForkJoinPool' as is_fork_join
  from classes
  where name ~ '\.(ThreadPoolExecutor|ForkJoinPool|QueuedThreadPool|SingleThreadEventExecutor)$'
  union all
  select c.address, p.is_fork_join from classes c join pool_classes p on c.super = p.address
),
pools as (
  select o.address as executor, is_fork_join,
         coalesce(field(o.address, 'workQueue', 'ref'), field(o.address, 'taskQueue', 'ref'),
                  field(o.address, '_jobs', 'ref'), field(o.address, 'queues', 'ref'),
                  field(o.address, 'workQueues', 'ref'), field(o.address, 'workers', 'ref')) as queue
  from (select distinct * from pool_classes) c join objects o on o.class_address = c.address
  where require(c.address, 'primitives')
),
parts as (
  -- A fork-join pool has many queues, and in Java 7 one in the pool itself.
  select *, unnest(array_prepend(executor, items(case when is_fork_join then queue end))) as part
  from pools
  where reachable(executor)
),
entries as (
  -- The NULL keeps an idle pool in the result.
  select executor, is_fork_join, queue, unnest(array_prepend(nullif(part, part), items(case
           when is_fork_join
           then coalesce(field(part, 'array', 'ref'), field(part, 'queue', 'ref'), field(part, 'submissionQueue', 'ref'))
           else queue
         end))) as entry
  from parts
),
-- The JDK wraps a task up to twice, as in a FutureTask around a RunnableAdapter.
unwrapped as (
  select *, coalesce(case when class_name(entry) like 'java.util.concurrent.%' then coalesce(
           field(entry, 'callable', 'ref'), field(entry, 'runnable', 'ref'), field(entry, 'task', 'ref'),
           field(field(entry, 'sync', 'ref'), 'callable', 'ref')
         ) end, entry) as wrapped
  from entries
),
tasks as (
  select *, class_name(coalesce(case when class_name(wrapped) like 'java.util.concurrent.%' then coalesce(
           field(wrapped, 'task', 'ref'), field(wrapped, 'fn', 'ref')
         ) end, wrapped)) as task_class
  from unwrapped
)
select executor, class_name(queue) as queue_class,
       case when is_fork_join then count(entry) else size(queue) end as waiting,
       case when is_fork_join then coalesce(retained_set_size(entry), 0) else retained_size(queue) end as retained_size,
       path_signature(executor) as path,
       first_value(task_class order by alike desc, task_class) as task_class
from (select *, count(entry) over (partition by executor, task_class) as alike from tasks)
group by executor, is_fork_join, queue
order by waiting desc, executor
limit $limit;
