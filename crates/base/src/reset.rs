//! Reads the time at which a limit lifts out of a site's notice.
//!
//! English only. The notice itself is always reported, so a miss loses nothing.

use jiff::civil::{Date, Time};
use jiff::{SignedDuration, Timestamp, Zoned};

/// When the limit described by `notice` lifts, for a notice seen at `now`.
pub fn reset_time(notice: &str, now: &Zoned) -> Option<Timestamp> {
    let lower = notice.to_lowercase();
    let words: Vec<&str> = lower
        .split(|c: char| !(c.is_alphanumeric() || c == ':'))
        .map(|word| word.trim_matches(':'))
        .filter(|word| !word.is_empty())
        .collect();
    let time = clock_time(&words);
    let date = date(&words, now).or_else(|| weekday(&words, time?, now));
    if date.is_none() && time.is_none() {
        return now.timestamp().checked_add(duration(&words)?).ok();
    }
    let at = date.unwrap_or(now.date()).to_datetime(time.unwrap_or(Time::midnight()));
    let at = at.to_zoned(now.time_zone().clone()).ok()?;
    Some(if date.is_none() && at <= *now { at.tomorrow().ok()? } else { at }.timestamp())
}

fn duration(words: &[&str]) -> Option<SignedDuration> {
    let mut seconds = 0;
    for (at, pair) in words.windows(2).enumerate() {
        let Ok(count) = pair[0].parse::<u16>() else { continue };
        // "Too many requests in 1 hour" and "5-hour limit" name the window that was exceeded, not the wait.
        if words[..at].ends_with(&["requests", "in"]) || words.get(at + 2) == Some(&"limit") {
            continue;
        }
        seconds += i64::from(count)
            * match pair[1].trim_end_matches('s') {
                "day" => 86_400,
                "hour" => 3_600,
                "minute" | "min" => 60,
                "second" => 1,
                _ => 0,
            };
    }
    (seconds > 0).then(|| SignedDuration::from_secs(seconds))
}

fn clock_time(words: &[&str]) -> Option<Time> {
    words.iter().enumerate().find_map(|(at, word)| {
        let (digits, joined) = word.split_at(word.find(char::is_alphabetic).unwrap_or(word.len()));
        let half = if joined.is_empty() { words.get(at + 1).copied() } else { Some(joined) };
        let (hour, minute) = digits.split_once(':').unwrap_or((digits, "0"));
        let hour: i8 = hour.parse().ok()?;
        let hour = match half {
            Some("am") => hour % 12,
            Some("pm") => hour % 12 + 12,
            _ => Some(hour).filter(|_| digits.contains(':'))?,
        };
        Time::new(hour, minute.parse().ok()?, 0, 0).ok()
    })
}

/// The next day of the name that the notice gives on which `time` is still to come.
fn weekday(words: &[&str], time: Time, now: &Zoned) -> Option<Date> {
    let week = std::iter::successors(Some(now.date()), |day| day.tomorrow().ok()).take(8);
    week.filter(|day| day.to_datetime(time) > now.datetime())
        .find(|day| ["%A", "%a"].iter().any(|form| words.contains(&&*day.strftime(form).to_string().to_lowercase())))
}

fn date(words: &[&str], now: &Zoned) -> Option<Date> {
    const MONTHS: [&str; 12] = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
    words.windows(2).enumerate().find_map(|(at, pair)| {
        let month = MONTHS.iter().zip(1..).find(|(name, _)| pair[0].starts_with(**name))?.1;
        let day = pair[1].parse().ok()?;
        match words.get(at + 2).and_then(|year| year.parse().ok()).filter(|year| *year > 2000) {
            Some(year) => Date::new(year, month, day).ok(),
            None => [0, 1].iter().find_map(|n| Date::new(now.year() + n, month, day).ok().filter(|d| *d >= now.date())),
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn notices_give_their_reset_time() {
        let now = "2026-08-10T16:00:00Z".parse::<Timestamp>().unwrap().to_zoned(jiff::tz::TimeZone::UTC);
        let cases = [
            ("18 hours 49 minutes before limit is gone", Some("2026-08-11T10:49:00Z")),
            ("Your limit resets in 5 hours.", Some("2026-08-10T21:00:00Z")),
            ("until your limit resets after 3:45 PM.", Some("2026-08-11T15:45:00Z")),
            ("until usage resets at 17:30", Some("2026-08-10T17:30:00Z")),
            ("Limit reached. Try again after Aug 16, 2026.", Some("2026-08-16T00:00:00Z")),
            ("resets on January 2, 9:05 AM", Some("2027-01-02T09:05:00Z")),
            ("5-hour limit reached ∙ resets 7pm", Some("2026-08-10T19:00:00Z")),
            ("5-hour limit reached. Resets in 2 hours", Some("2026-08-10T18:00:00Z")),
            ("Out of free messages until 3 AM", Some("2026-08-11T03:00:00Z")),
            ("Weekly limit reached. Resets Monday at 9:30am", Some("2026-08-17T09:30:00Z")),
            ("5-hour limit reached", None),
            ("Too many requests in 1 hour. Try again later.", None),
            ("at 99:99 or in 99999999999999999999 hours", None),
        ];
        for (notice, expected) in cases {
            assert_eq!(reset_time(notice, &now), expected.map(|at| at.parse().unwrap()), "{notice}");
        }
    }
}
