use crate::ids::long_id;

long_id!(EndpointId, "whk");
