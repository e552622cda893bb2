mod parts;
mod redesign;
mod seeds;
