//! A process's copy of the tables `day_starts` and `time_zones`.

use chrono::{NaiveDate, NaiveTime, TimeDelta};
use chrono_tz::Tz;

use super::DateTime;

/// Where each business day starts. An empty one has the days of UTC.
#[derive(Debug, Default)]
pub struct Calendar {
    /// In order. A day that is not listed starts 24 hours after the day before it.
    pub day_starts: Vec<(NaiveDate, DateTime)>,
    /// In order, each with its first day.
    pub zones: Vec<(NaiveDate, Tz)>,
}

impl Calendar {
    pub fn day_of(&self, time: DateTime) -> NaiveDate {
        let (earlier, later) =
            self.day_starts.split_at(self.day_starts.partition_point(|(_, start)| *start <= time));
        let Some(&(listed, start)) = earlier.last() else { return time.date_naive() };
        let day = listed + TimeDelta::days((time - start).num_days());
        // The last hour of a 25-hour day belongs to that day.
        later.first().map_or(day, |(next, _)| day.min(*next - TimeDelta::days(1)))
    }

    pub fn start_of(&self, day: NaiveDate) -> DateTime {
        match self.day_starts.iter().rfind(|(listed, _)| *listed <= day) {
            Some(&(listed, start)) => start + (day - listed),
            None => day.and_time(NaiveTime::MIN).and_utc(),
        }
    }

    pub fn end_of(&self, day: NaiveDate) -> DateTime {
        self.start_of(day + TimeDelta::days(1))
    }

    /// Only for showing a time of day to people. The books go by `day_of`.
    pub fn zone_at(&self, time: DateTime) -> Tz {
        let day = self.day_of(time);
        self.zones.iter().rfind(|(first_day, _)| *first_day <= day).map_or(Tz::UTC, |zone| zone.1)
    }
}
