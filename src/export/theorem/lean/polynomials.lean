
/-! Polynomials, and facts about them. -/
/-- `X i a b` is a + xᵢ·b. Variables with smaller numbers come first. -/
inductive Poly | O | K (c : Int) | X (i : Nat) (a b : Poly)
open Poly

/-! Recursors stand for most matches, since Lean reads them more quickly and its kernel runs them many times as fast. -/
noncomputable def difference (m n : Nat) : Int := (n.ble m).rec (.negSucc ((n.sub m).sub (nat_lit 1))) (.ofNat (m.sub n))
noncomputable def plusInt (c e : Int) : Int :=
  c.rec (fun m => e.rec (fun n => .ofNat (m.add n)) fun n => difference m n.succ)
    fun m => e.rec (fun n => difference n m.succ) fun n => .negSucc (m.add n).succ
noncomputable def timesInt (c e : Int) : Int :=
  c.rec (fun m => e.rec (fun n => .ofNat (m.mul n)) fun n => difference .zero (m.mul n.succ))
    fun m => e.rec (fun n => difference .zero (m.succ.mul n)) fun n => .ofNat (m.succ.mul n.succ)

noncomputable def shift (c : Int) (q : Poly) : Poly := q.rec (K c) (fun e => K (plusInt c e)) fun i _ b ha _ => X i ha b
noncomputable def add (p : Poly) : Poly → Poly := p.rec (fun q => q) shift fun i a b ha hb q =>
  q.rec (X i a b) (fun c => X i (shift c a) b) fun j e f he _ =>
    (i.beq j).rec ((i.ble j).rec (X j he f) (X i (ha (X j e f)) b)) (X i (ha e) (hb f))
noncomputable def scale (c : Int) (q : Poly) : Poly := q.rec O (fun e => K (timesInt c e)) fun i _ _ ha hb => X i ha hb
noncomputable def times (i : Nat) (q : Poly) : Poly :=
  q.rec O (fun c => X i O (K c)) fun j a b ha hb => (i.ble j).rec (X j ha hb) (X i O (X j a b))
noncomputable def mul (q p : Poly) : Poly := p.rec O (fun c => scale c q) fun i _ _ ha hb => add ha (times i hb)
noncomputable def sub (p q : Poly) := add p (scale (-1) q)
noncomputable def isZero (p : Poly) : Bool := p.rec true (fun c => c.rec (·.beq .zero) fun _ => false) fun _ _ _ ha hb => ha.rec false hb
/-- The first coefficient that is not 0. -/
noncomputable def lead (p : Poly) : Int := p.rec 0 id fun _ _ _ ha hb => (isZero (K ha)).rec ha hb
/-- The digits of a number below its leading 1, each from -`half` up to `half`. One long number is quicker to read than a list. -/
noncomputable def D (half number : Nat) : List Int :=
  let base := half.add half
  number.rec (fun _ => []) (fun _ ih n => (base.ble n).rec [] (difference (n.mod base) half :: ih (n.div base))) number
/-- The polynomial with these coefficients. The variables of each term come before a negative number. -/
noncomputable def Terms (coefficients variables : List Int) : Poly :=
  (variables.rec (fun _ _ => O) fun i _ ih term cs => i.rec (fun i => ih (fun p => term (times i p)) cs)
    fun _ => cs.rec O fun c cs _ => add (term (K c)) (ih id cs) : (Poly → Poly) → List Int → Poly) id coefficients
noncomputable def Total (terms : List Poly) : Poly := terms.rec O fun p _ rest => add p rest

set_option genCtorIdx true in inductive Relation | Ge | Gt | Eq | Ne
inductive Fact | F (relation : Relation) (poly : Poly)
noncomputable def Fact.negation (f : Fact) : Fact :=
  f.casesOn fun r p => r.casesOn (F .Gt (scale (-1) p)) (F .Ge (scale (-1) p)) (F .Ne p) (F .Eq p)
open Fact
noncomputable def nothing := F .Eq O
noncomputable def implies (r s : Relation) : Bool := r.casesOn (s.casesOn true false false false) (s.casesOn true true false true)
  (s.casesOn true false true false) (s.casesOn false false false true)
noncomputable def size (p : Poly) : Int := Int.ofNat (lead p).natAbs.pred.succ
/-- The second fact is a positive multiple of the first, or weaker. -/
noncomputable def follows (f g : Fact) : Bool :=
  f.casesOn fun r p => g.casesOn fun s q => implies r s && isZero (sub (scale (size q) p) (scale (size p) q))
inductive Lemma | Claim (hypotheses : List Fact) (goal : Fact)
noncomputable def All (P : α → Prop) (l : List α) : Prop := l.rec True fun a _ rest => P a ∧ rest

theorem difference_eq (m n : Nat) : difference m n = Int.subNatNat m n := by
  unfold difference; cases h : n.ble m
  · exact (Int.subNatNat_of_lt (Nat.not_le.mp (Nat.not_le_of_not_ble_eq_true (ne_true_of_eq_false h)))).symm
  · exact (Int.subNatNat_of_le (Nat.le_of_ble_eq_true h)).symm
theorem both_true {c d : Bool} (h : (c && d) = true) : c = true ∧ d = true := Bool.and_eq_true_iff.mp h
theorem by_cond {P : α → Prop} {c u v} (yes : c = true → P u) (no : c = false → P v) : P (cond c u v) := by
  cases c; exact no rfl; exact yes rfl
theorem getD_holds {P : α → Prop} {l : List α} {d} (all : ∀ a ∈ l, P a) (default : P d) (k) : P (l.getD k d) := by
  rw [List.getD_eq_getElem?_getD]; cases h : l[k]?; exact default; exact all _ (List.mem_of_getElem? h)

/-- Lean reads plain operations three times as fast as its classes and their notation. A structure below the data would wait for their check. -/
structure Operations where
  R : Type u
  zero : R
  (add mul sub div : R → R → R)
  neg : R → R
  pow : R → Nat → R
  cast : Int → R
  numeral : Nat → R
  (le lt : R → R → Prop)
/- if cases -/
  abs : R → R
  (least greatest : R → R → R)
/- end -/
/-- What the proof needs of an ordered field. -/
class Laws (k : Operations) : Prop where
  add_zero (a) : k.add a k.zero = a
  add_comm (a b) : k.add a b = k.add b a
  add_assoc (a b c) : k.add (k.add a b) c = k.add a (k.add b c)
  mul_zero (a) : k.mul a k.zero = k.zero
  one_mul (a) : k.mul (k.cast 1) a = a
  mul_comm (a b) : k.mul a b = k.mul b a
  mul_assoc (a b c) : k.mul (k.mul a b) c = k.mul a (k.mul b c)
  mul_add (a b c) : k.mul a (k.add b c) = k.add (k.mul a b) (k.mul a c)
  mul_eq_zero {a b} : k.mul a b = k.zero → a = k.zero ∨ b = k.zero
  neg_eq (a) : k.mul (k.cast (-1)) a = k.neg a
  sub_eq (a b) : k.sub a b = k.add a (k.neg b)
  div_eq (a b) : k.div a b = k.mul a (k.div (k.cast 1) b)
  cancel {a} : a ≠ k.zero → k.mul a (k.div (k.cast 1) a) = k.cast 1
  pow_zero (a) : k.pow a 0 = k.cast 1
  pow_succ (a) (n : Nat) : k.pow a n.succ = k.mul (k.pow a n) a
  cast_zero : k.cast 0 = k.zero
  cast_add (c e : Int) : k.cast (c.add e) = k.add (k.cast c) (k.cast e)
  cast_mul (c e : Int) : k.cast (c.mul e) = k.mul (k.cast c) (k.cast e)
  cast_pos {n : Nat} : 0 < n → k.lt k.zero (k.cast (.ofNat n))
  numeral_eq (n) : k.cast (.ofNat n) = k.numeral n
  sub_zero {a b} : k.sub a b = k.zero ↔ a = b
  sub_nonneg {a b} : k.le k.zero (k.sub a b) ↔ k.le b a
  sub_pos {a b} : k.lt k.zero (k.sub a b) ↔ k.lt b a
  neg_pos {a} : k.lt k.zero (k.neg a) ↔ ¬ k.le k.zero a
  neg_nonneg {a} : k.le k.zero (k.neg a) ↔ ¬ k.lt k.zero a
  le_iff {a b} : k.le a b ↔ k.lt a b ∨ a = b
  ne_of_lt {a b} : k.lt a b → b ≠ a
  add_pos {a b} : k.lt k.zero a → k.lt k.zero b → k.lt k.zero (k.add a b)
  mul_pos {a b c} : k.lt k.zero c → (k.lt (k.mul c a) (k.mul c b) ↔ k.lt a b)
  square_pos {a} : a ≠ k.zero → k.lt k.zero (k.mul a a)
/- if cases -/
  abs_eq (a) : k.le k.zero a ∧ k.abs a = a ∨ ¬ k.le k.zero a ∧ k.abs a = k.neg a
  least_eq (a b) : k.least a b = k.mul (k.sub (k.add a b) (k.abs (k.sub a b))) (k.div (k.cast 1) (k.cast 2))
  greatest_eq (a b) : k.greatest a b = k.mul (k.add (k.add a b) (k.abs (k.sub a b))) (k.div (k.cast 1) (k.cast 2))
/- end -/
/- proofs -/

/-! That the checker is sound. -/
section
open Laws
variable {k : Operations} [Laws k] {x : Nat → k.R} {a b c d : k.R}
noncomputable def eval (x : Nat → k.R) : Poly → k.R | O => k.zero | K c => k.cast c | X i a b => k.add (eval x a) (k.mul (x i) (eval x b))
noncomputable def Relation.holds (a : k.R) (r : Relation) : Prop := r.casesOn (k.le k.zero a) (k.lt k.zero a) (a = k.zero) (a ≠ k.zero)
noncomputable def Fact.holds (x : Nat → k.R) (f : Fact) : Prop := f.casesOn fun r p => r.holds (eval x p)

theorem zero_add (a) : k.add k.zero a = a := (add_comm _ a).trans (add_zero a)
theorem zero_mul (a) : k.mul k.zero a = k.zero := (mul_comm _ a).trans (mul_zero a)
theorem mul_one (a) : k.mul a (k.cast 1) = a := (mul_comm a _).trans (one_mul a)
theorem add_right_comm (a b c) : k.add (k.add a b) c = k.add (k.add a c) b := by rw [add_assoc, add_comm b, add_assoc]
theorem mul_left_comm (a b c) : k.mul a (k.mul b c) = k.mul b (k.mul a c) := by rw [← mul_assoc, mul_comm a, mul_assoc]
theorem cast_plus (c e) : k.cast (plusInt c e) = k.add (k.cast c) (k.cast e) := by
  refine (congrArg k.cast ?_).trans (cast_add c e); cases c <;> cases e; rfl; exact difference_eq ..; exact difference_eq ..; rfl
theorem cast_times (c e) : k.cast (timesInt c e) = k.mul (k.cast c) (k.cast e) := by
  have negated (n : Nat) : difference .zero n = Int.negOfNat n := n.casesOn rfl fun _ => rfl
  refine (congrArg k.cast ?_).trans (cast_mul c e); cases c <;> cases e; rfl; exact negated _; exact negated _; rfl
theorem weakly (h : k.lt k.zero a) : k.le k.zero a := le_iff.mpr (.inl h)
theorem eval_cond (t : Bool) (p q) (hp : t = true → eval x p = a) (hq : eval x q = a) : eval x (t.rec q p) = a := by
  cases t; exact hq; exact hp rfl
theorem node {t r} (h : a = c) (g : b = d) (e : k.add c (k.mul t d) = r) : k.add a (k.mul t b) = r := by cases h; cases g; exact e
theorem spread (c a t b) : k.add (k.mul c a) (k.mul t (k.mul c b)) = k.mul c (k.add a (k.mul t b)) := by rw [mul_add, mul_left_comm]

theorem eval_shift (c p) : eval x (shift c p) = k.add (k.cast c) (eval x p) :=
  p.rec (add_zero _).symm (cast_plus c) fun _ _ _ ha _ => node ha rfl (add_assoc ..)
theorem eval_add (p q) : eval x (add p q) = k.add (eval x p) (eval x q) := by
  have merge (a b c d t) : k.add (k.add a c) (k.mul t (k.add b d)) = k.add (k.add a (k.mul t b)) (k.add c (k.mul t d)) := by
    rw [mul_add, ← add_assoc, add_right_comm a, add_assoc]
  induction p generalizing q with
  | O => exact (zero_add _).symm
  | K c => exact eval_shift c q
  | X i a b ha hb =>
    induction q with
    | O => exact (add_zero _).symm
    | K c => exact (eval_shift c (X i a b)).trans (add_comm ..)
    | X j e f he =>
      refine eval_cond _ _ _ (fun h => ?_) (eval_cond _ _ _ (fun _ => node (ha _) rfl (add_right_comm ..)) (node he rfl (add_assoc ..)))
      cases Nat.eq_of_beq_eq_true h; exact node (ha e) (hb f) (merge ..)
theorem eval_scale (c p) : eval x (scale c p) = k.mul (k.cast c) (eval x p) :=
  p.rec (mul_zero _).symm (cast_times c) fun _ _ _ ha hb => node ha hb (spread ..)
theorem eval_times (i p) : eval x (times i p) = k.mul (x i) (eval x p) :=
  p.rec (mul_zero _).symm (fun _ => zero_add _) fun _ _ _ ha hb => eval_cond _ _ _ (fun _ => zero_add _) (node ha hb (spread ..))
theorem eval_mul (q p) : eval x (mul q p) = k.mul (eval x p) (eval x q) := by
  refine p.rec (zero_mul _).symm (eval_scale · q) fun i a b ha hb => (eval_add (mul q a) (times i (mul q b))).trans ?_
  rw [eval_times, ha, hb, mul_comm (eval x a), mul_comm (eval x b), spread]; exact mul_comm ..
theorem eval_negated (p) : eval x (scale (-1) p) = k.neg (eval x p) := (eval_scale ..).trans (neg_eq _)
theorem eval_zero {p} : isZero p → eval x p = k.zero := by
  refine p.rec (fun _ => rfl) (fun c h => ?_) fun i a b ha hb h => ?_
  · cases c; cases Nat.eq_of_beq_eq_true h; exact cast_zero; cases h
  · have h : isZero a ∧ isZero b := both_true ((Bool.and'_eq_and ..).symm.trans h)
    exact node (ha h.1) (hb h.2) ((zero_add _).trans (mul_zero _))
theorem eval_same {p q} (h : isZero (sub p q)) : eval x p = eval x q :=
  sub_zero.mp (by rw [sub_eq, ← eval_negated, ← eval_add]; exact eval_zero h)

theorem negation_iff {f : Fact} : f.negation.holds x ↔ ¬ f.holds x := by
  rcases f with ⟨_ | _ | _ | _, p⟩
  exact (Iff.of_eq (congrArg (k.lt k.zero) (eval_negated p))).trans neg_pos
  exact (Iff.of_eq (congrArg (k.le k.zero) (eval_negated p))).trans neg_nonneg
  exact Iff.rfl; exact Classical.not_not.symm
theorem implies_holds {r s} : implies r s → r.holds a → s.holds a := by
  have no {P : Prop} (h : false = true) : P := Bool.noConfusion h
  refine r.casesOn (s.casesOn (fun _ => id) no no no) (s.casesOn (fun _ => weakly) (fun _ => id) no fun _ => ne_of_lt)
    (s.casesOn (fun _ h => le_iff.mpr (.inr (Eq.symm h))) no (fun _ => id) no) (s.casesOn no no no fun _ => id)
theorem holds_scaled {r : Relation} (h : k.lt k.zero c) : r.holds (k.mul c a) ↔ r.holds a := by
  have lt := mul_pos (a := k.zero) (b := a) h; rw [mul_zero] at lt
  have eq : k.mul c a = k.zero ↔ a = k.zero := ⟨fun e => (mul_eq_zero e).resolve_left (ne_of_lt h), fun e => (congrArg _ e).trans (mul_zero c)⟩
  exact r.casesOn (le_iff.trans ((or_congr lt (eq_comm.trans (eq.trans eq_comm))).trans le_iff.symm)) lt eq (not_congr eq)
theorem follows_holds {f g} (h : follows f g) (own : f.holds x) : g.holds x := by
  rcases f with ⟨r, p⟩; rcases g with ⟨s, q⟩; have h := both_true h
  have scaled (p q) : r.holds (eval x (scale (size p) q)) ↔ r.holds (eval x q) := by
    rw [eval_scale]; exact holds_scaled (cast_pos (Nat.succ_pos _))
  exact implies_holds h.1 ((scaled p q).mp (Eq.subst (motive := r.holds) (eval_same h.2) ((scaled q p).mpr own)))

noncomputable def Lemma.Valid (k : Operations) (l : Lemma) : Prop :=
  l.casesOn fun hs goal => ∀ x : Nat → k.R, (∀ f ∈ hs, f.holds x) → goal.holds x
