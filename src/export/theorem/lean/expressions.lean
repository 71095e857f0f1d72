
/-! Statements as they are written, and their lowering to polynomials. -/
/-- A polynomial over a denominator. -/
inductive Fraction | Q (above : Poly) (below : Nat)
open Fraction
noncomputable def Fraction.above (f : Fraction) : Poly := f.rec fun p _ => p
noncomputable def enlarge (n : Nat) (p : Poly) : Poly := (n.beq (Nat.succ .zero)).rec (scale (.ofNat n) p) p
noncomputable def Fraction.add (f g : Fraction) : Fraction := f.rec fun p d => g.rec fun q e =>
  let both := (d.mul e).div (d.gcd e); Q (Soscert.add (enlarge (both.div d) p) (enlarge (both.div e) q)) both
noncomputable def Fraction.mul (f g : Fraction) : Fraction := f.rec fun p d => g.rec fun q e => Q (Soscert.mul q p) (d.mul e)
noncomputable def Fraction.neg (f : Fraction) : Fraction := f.rec fun p d => Q (scale (-1) p) d
noncomputable def Fraction.sub (f g : Fraction) := f.add g.neg
noncomputable def Fraction.pow (f : Fraction) (n : Nat) : Fraction := n.rec (Q (K 1) 1) fun _ g => g.mul f
noncomputable def unknown (i : Nat) := Q (X i O (K 1)) 1
inductive Expr
  | Num (n : Nat) | Var (i : Nat) | Neg (a : Expr) | Add (a b : Expr) | Sub (a b : Expr) | Mul (a b : Expr)
  | Div (a b : Expr) | Pow (a : Expr) (n : Nat)
/- if cases -/
  | Abs (a : Expr) | Min (a b : Expr) | Max (a b : Expr)
/- end -/
set_option genCtorIdx true in inductive Sign | AtLeast | Above | AtMost | Below | Equal | Unequal
inductive Comparison | C (left : Expr) (sign : Sign) (right : Expr)
noncomputable def Comparison.normal (c : Comparison) : Relation × Expr := c.casesOn fun a sign b =>
  sign.casesOn (.Ge, .Sub a b) (.Gt, .Sub a b) (.Ge, .Sub b a) (.Gt, .Sub b a) (.Eq, .Sub a b) (.Ne, .Sub a b)
set_option genCtorIdx true in inductive Operation | Reciprocal
/- if cases -/
  | Absolute | Slack (relation : Relation)
noncomputable def Relation.code (r : Relation) : Nat := r.casesOn 2 3 4 5
noncomputable def Operation.code (op : Operation) : Nat := op.casesOn 0 1 Relation.code
theorem code_injective {op other : Operation} (h : op.code = other.code) : op = other := by
  let decode (n : Nat) := [Operation.Reciprocal, .Absolute, .Slack .Ge, .Slack .Gt, .Slack .Eq].getD n (.Slack .Ne)
  have back (op : Operation) : decode op.code = op := op.casesOn rfl rfl fun r => r.casesOn rfl rfl rfl rfl
  rw [← back op, h, back]
/- else -/
noncomputable def Operation.code (_ : Operation) : Nat := 0
theorem code_injective {op other : Operation} (_ : op.code = other.code) : op = other := rfl
/- end -/
/-- The operations that have been applied so far, each with its operand and the variable that holds its value. -/
abbrev Table := List (Operation × Fraction × Nat)
noncomputable def constant (p : Poly) := isZero (sub p (K (lead p)))
noncomputable def ofConstant (c : Int) (d : Nat) (op : Operation) : Option Fraction :=
  op.casesOn (cond (c == 0) none (some (Q (K (d * c)) (c.natAbs * c.natAbs))))
/- if cases -/
    (some (Q (K (cond (decide (0 ≤ c)) c (-c))) d)) fun _ => none
/- end -/
noncomputable def find (op : Operation) (f : Fraction) (table : Table) : Option Fraction :=
  table.rec (f.casesOn fun p d => cond (constant p) (ofConstant (lead p) d op) none)
    fun e _ rest => cond (op.code.beq e.1.code && isZero (f.sub e.2.1).above) (some (unknown e.2.2)) rest
noncomputable def one (f : Option Fraction) (next : Fraction → Option Fraction) : Option Fraction := f.rec none next
noncomputable def both (f g : Option Fraction) (next : Fraction → Fraction → Option Fraction) := one f fun f => one g (next f)
/-- The cases are in the order of the constructors. -/
noncomputable def lower (leaf : Nat → Option Fraction) (table : Table) (e : Expr) : Option Fraction := e.rec
  (fun n => some (Q (K (.ofNat n)) 1))
  leaf
  (fun _ a => one a fun f => some f.neg)
  (fun _ _ a b => both a b fun f g => some (f.add g))
  (fun _ _ a b => both a b fun f g => some (f.sub g))
  (fun _ _ a b => both a b fun f g => some (f.mul g))
  (fun _ _ a b => both a b fun f g => one (find .Reciprocal g table) fun h => some (f.mul h))
  (fun _ n a => one a fun f => some (f.pow n))
/- if cases -/
  (fun _ a => one a (find .Absolute · table))
  (fun _ _ a b => both a b fun f g => one (find .Absolute (f.sub g) table) fun h => some (((f.add g).sub h).mul (Q (K 1) 2)))
  (fun _ _ a b => both a b fun f g => one (find .Absolute (f.sub g) table) fun h => some (((f.add g).add h).mul (Q (K 1) 2)))
/- end -/
noncomputable def factOf (leaf : Nat → Option Fraction) (table : Table) (c : Comparison) :=
  (lower leaf table c.normal.2).map fun f => F c.normal.1 f.above

/-- A premise, a new variable, the use of a lemma, or a conjunct of the conclusion with its lemma. -/
inductive Item
  | Assume (alternatives : List Comparison) | Define (i : Nat) | Apply (index : Nat)
  | Conclude (alternatives : List Comparison) (index : Nat)
/- proofs -/

noncomputable def Expr.value (x : Nat → k.R) : Expr → k.R
  | Num n => k.numeral n | Var i => x i | Neg a => k.neg (a.value x) | Add a b => k.add (a.value x) (b.value x)
  | Sub a b => k.sub (a.value x) (b.value x) | Mul a b => k.mul (a.value x) (b.value x) | Div a b => k.div (a.value x) (b.value x)
  | Pow a n => k.pow (a.value x) n
/- if cases -/
  | Abs a => k.abs (a.value x) | Min a b => k.least (a.value x) (b.value x) | Max a b => k.greatest (a.value x) (b.value x)
/- end -/
noncomputable def Comparison.holds (x : Nat → k.R) (c : Comparison) : Prop := c.casesOn fun a sign b =>
  let a := a.value x; let b := b.value x; sign.casesOn (k.le b a) (k.lt b a) (k.le a b) (k.lt a b) (a = b) (a ≠ b)
noncomputable def OneOf (x : Nat → k.R) : List Comparison → Prop | [] => False | [c] => c.holds x | c :: cs => c.holds x ∨ OneOf x cs
noncomputable def Operation.value (a : k.R) (op : Operation) : k.R := op.casesOn (k.div (k.cast 1) a)
/- if cases -/
  (k.abs a) fun r => @ite _ (r.holds a) (Classical.propDecidable _) a (k.cast 1)
/- end -/
noncomputable def Statement (x : Nat → k.R) (goal : List Comparison) : List Item → Prop
  | [] => OneOf x goal | .Assume cs :: items => OneOf x cs → Statement x goal items
  | .Conclude cs _ :: items => OneOf x cs ∧ Statement x goal items | _ :: items => Statement x goal items

noncomputable def Stands (x : Nat → k.R) (a : k.R) (f : Fraction) : Prop :=
  f.casesOn fun p d => Nat.lt .zero d ∧ eval x p = k.mul (k.cast (.ofNat d)) a
variable {f g : Fraction}
theorem Stands.holds {r : Relation} (h : Stands x a f) : (F r f.above).holds x ↔ r.holds a := by
  cases f; exact (Iff.of_eq (congrArg r.holds h.2)).trans (holds_scaled (cast_pos h.1))
theorem Stands.of (h : Stands x a f) (same : b = a) : Stands x b f := same ▸ h
theorem whole {p} (h : eval x p = a) : Stands x a (Q p 1) := ⟨Nat.one_pos, h.trans (one_mul a).symm⟩
theorem cast_twice (m n : Nat) (a) : k.mul (k.cast (.ofNat m)) (k.mul (k.cast (.ofNat n)) a) = k.mul (k.cast (.ofNat (m.mul n))) a :=
  (mul_assoc ..).symm.trans (congrArg (k.mul · a) (cast_mul (.ofNat m) (.ofNat n)).symm)
theorem enlarged {p m n} (own : eval x p = k.mul (k.cast (.ofNat n)) a) (divides : n ∣ m) :
    eval x (enlarge (m.div n) p) = k.mul (k.cast (.ofNat m)) a := by
  refine .trans (b := k.mul (k.cast (.ofNat (m.div n))) (eval x p)) (eval_cond _ _ _ (fun h => ?_) (eval_scale ..)) ?_
  · rw [Nat.eq_of_beq_eq_true h]; exact (one_mul _).symm
  · rw [own, cast_twice, show (m.div n).mul n = m from Nat.div_mul_cancel divides]
theorem Stands.add (hf : Stands x a f) (hg : Stands x b g) : Stands x (k.add a b) (f.add g) := by
  rcases f with ⟨p, d⟩; rcases g with ⟨q, e⟩; refine ⟨Nat.lcm_pos hf.1 hg.1, (eval_add ..).trans (.trans ?_ (mul_add ..).symm)⟩
  exact congr (congrArg k.add (enlarged hf.2 (Nat.dvd_lcm_left d e))) (enlarged hg.2 (Nat.dvd_lcm_right d e))
theorem Stands.mul (hf : Stands x a f) (hg : Stands x b g) : Stands x (k.mul a b) (f.mul g) := by
  cases f; cases g; refine ⟨Nat.mul_pos hf.1 hg.1, ?_⟩
  rw [eval_mul, hf.2, hg.2, mul_assoc, mul_left_comm a, cast_twice]
theorem Stands.neg (hf : Stands x a f) : Stands x (k.neg a) f.neg := by
  cases f; refine ⟨hf.1, ?_⟩; rw [eval_scale, hf.2, mul_left_comm, neg_eq]
theorem Stands.sub (hf : Stands x a f) (hg : Stands x b g) : Stands x (k.sub a b) (f.sub g) := (hf.add hg.neg).of (sub_eq a b)
theorem unknown_stands (i) : Stands x (x i) (unknown i) := whole ((zero_add _).trans (mul_one _))
noncomputable def Fraction.value (x : Nat → k.R) (f : Fraction) : k.R := f.casesOn fun p d => k.div (eval x p) (k.cast (.ofNat d))
theorem value_stands (p) (d : Nat) : Stands x ((Q p d.succ).value x) (Q p d.succ) := by
  refine ⟨d.succ_pos, .trans ?_ (congrArg _ (div_eq ..).symm)⟩
  rw [mul_left_comm, cancel (ne_of_lt (cast_pos d.succ_pos)), mul_one]

noncomputable def Table.Sound (x : Nat → k.R) (table : Table) := ∀ e ∈ table, ∃ a, Stands x a e.2.1 ∧ x e.2.2 = e.1.value a
theorem no_table : Table.Sound x [] := fun _ h => (List.not_mem_nil h).elim
noncomputable def Gives (x : Nat → k.R) (a : k.R) (result : Option Fraction) := ∀ f, result = some f → Stands x a f
theorem Gives.some (h : Stands x a f) : Gives x a (some f) := fun _ e => Option.some.inj e ▸ h
theorem Gives.none : Gives x a none := fun _ e => (Option.some_ne_none _ e.symm).elim
theorem Gives.bind {result next} (h : Gives x a result) (rest : ∀ f, Stands x a f → Gives x b (next f)) :
    Gives x b (one result next) := by
  cases result; exact .none; exact rest _ (h _ rfl)
theorem eval_constant {p} (h : constant p) : eval x p = k.cast (lead p) := eval_same h
/- if cases -/
theorem cast_sign (c : Int) : k.le k.zero (k.cast c) ↔ 0 ≤ c := by
  rcases c with (_ | n) | n
  · exact ⟨fun _ => Int.le_refl 0, fun _ => le_iff.mpr (.inr cast_zero.symm)⟩
  · exact ⟨fun _ => Int.natCast_nonneg _, fun _ => weakly (cast_pos n.succ_pos)⟩
  · refine ⟨fun h => (neg_pos.mp ?_ h).elim, nofun⟩; rw [← neg_eq, ← cast_mul]; exact cast_pos (n := 1 * n.succ) (by omega)
/- end -/
theorem constant_gives {c : Int} {d : Nat} (op) (positive : 0 < d) (same : k.cast c = k.mul (k.cast (.ofNat d)) a) :
    Gives x (op.value a) (ofConstant c d op) := by
  cases op
  · refine by_cond (fun _ => .none) fun h => ?_; have size := Int.natAbs_pos.mpr (ne_of_beq_false h)
    have square : k.cast (.ofNat (c.natAbs * c.natAbs)) = k.mul (k.cast c) (k.cast c) := (congrArg k.cast Int.natAbs_mul_self).trans (cast_mul c c)
    have : a ≠ k.zero := fun e => ne_of_lt (cast_pos (Nat.mul_pos size size)) (by rw [square, same, e, mul_zero, mul_zero])
    refine .some ⟨Nat.mul_pos size size, ((cast_mul (.ofNat d) c).trans (mul_comm ..)).trans ?_⟩
    rw [square, mul_assoc, same, mul_assoc _ a (Operation.value ..)]
    exact congrArg _ ((mul_one _).symm.trans (congrArg _ (cancel this).symm))
/- if cases -/
  · have sign : 0 ≤ c ↔ k.le k.zero a := (cast_sign c).symm.trans (same ▸ holds_scaled (r := .Ge) (cast_pos positive))
    refine .some ⟨positive, show k.cast _ = k.mul _ (k.abs a) from ?_⟩
    rcases abs_eq a with ⟨h, e⟩ | ⟨h, e⟩
    · rw [e, decide_eq_true (sign.mpr h)]; exact same
    · rw [e, decide_eq_false (mt sign.mp h), ← neg_eq, mul_left_comm, ← same, ← cast_mul]; exact congrArg k.cast (Int.neg_eq_neg_one_mul c)
  · exact .none
/- end -/
theorem find_gives {op table} (hf : Stands x a f) (sound : Table.Sound x table) : Gives x (op.value a) (find op f table) := by
  induction table with
  | nil => cases f; exact by_cond (fun h => constant_gives op hf.1 ((eval_constant h).symm.trans hf.2)) fun _ => .none
  | cons e table ih =>
    have all := List.forall_mem_cons.mp sound; refine all.1.elim fun b own => by_cond (fun h => .some ?_) fun _ => ih all.2
    have same : a = b := sub_zero.mp (((hf.sub own.1).holds (r := .Eq)).mp (eval_zero (both_true h).2))
    rw [code_injective (Nat.eq_of_beq_eq_true (both_true h).1), same, ← own.2]; exact unknown_stands _
theorem lower_gives {y : Nat → k.R} {leaf table} (leaves : ∀ i, Gives x (y i) (leaf i)) (sound : Table.Sound x table) (e : Expr) :
    Gives x (e.value y) (lower leaf table e) := by
  induction e with
  | Num n => exact .some (whole (numeral_eq n))
  | Var i => exact leaves i
  | Neg _ ha => exact ha.bind fun _ f => .some f.neg
  | Pow _ n ha => exact ha.bind fun _ f => .some (n.rec (whole (pow_zero _).symm) fun n g => (Stands.mul g f).of (pow_succ _ n))
  | Add _ _ ha hb => exact ha.bind fun _ f => hb.bind fun _ g => .some (f.add g)
  | Sub _ _ ha hb => exact ha.bind fun _ f => hb.bind fun _ g => .some (f.sub g)
  | Mul _ _ ha hb => exact ha.bind fun _ f => hb.bind fun _ g => .some (f.mul g)
  | Div _ _ ha hb => exact ha.bind fun _ f => hb.bind fun _ g => (find_gives g sound).bind fun _ h => .some ((f.mul h).of (div_eq ..))
/- if cases -/
  | Abs _ ha => exact ha.bind fun _ f => find_gives (op := .Absolute) f sound
  | Min _ _ ha hb =>
    refine ha.bind fun _ f => hb.bind fun _ g => (find_gives (f.sub g) sound).bind fun _ h => .some ?_
    exact (((f.add g).sub h).mul (value_stands (K 1) 1)).of (least_eq ..)
  | Max _ _ ha hb =>
    refine ha.bind fun _ f => hb.bind fun _ g => (find_gives (f.sub g) sound).bind fun _ h => .some ?_
    exact (((f.add g).add h).mul (value_stands (K 1) 1)).of (greatest_eq ..)
/- end -/
theorem normal_holds (c : Comparison) : c.normal.1.holds (c.normal.2.value x) ↔ c.holds x :=
  c.casesOn fun _ sign _ => sign.casesOn sub_nonneg sub_pos sub_nonneg sub_pos sub_zero (not_congr sub_zero)
theorem factOf_holds {y : Nat → k.R} {leaf table c} {own : Fact} (leaves : ∀ i, Gives x (y i) (leaf i)) (sound : Table.Sound x table)
    (h : factOf leaf table c = some own) : own.holds x ↔ c.holds y :=
  (Option.map_eq_some_iff.mp h).elim fun f e => e.2 ▸ (lower_gives leaves sound _ f e.1).holds.trans (normal_holds c)
theorem oneOf_cons {c cs} : OneOf x (c :: cs) ↔ c.holds x ∨ OneOf x cs := cs.casesOn (or_iff_left id).symm fun _ _ => Iff.rfl
theorem oneOf_any {c : Comparison} {cs} (inside : c ∈ cs) (h : c.holds x) : OneOf x cs := by
  induction inside; exact oneOf_cons.mpr (.inl h); exact oneOf_cons.mpr (.inr ‹_›)
