select run_id, name, arg_min(value, preference) as value
from run_parameters
group by run_id, name
