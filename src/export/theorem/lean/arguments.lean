
/-! Arguments, lemmas, and the theorem that they prove. -/
/-- A term whose sign follows from the facts, which are numbered from the latest. -/
inductive Term
  | Use (k : Nat) | Twice (k : Nat) | Square (p : Poly) | Const (c : Nat) | Multiple (p : Poly) (k : Nat)
  | Cite (index : Nat) | Plus (a b : Term) | Times (a b : Term)
noncomputable def Sum (terms : List Term) : Term := terms.rec (.Const 0) fun t _ rest => .Plus t rest
noncomputable def Fact.relation (f : Fact) : Relation := f.casesOn fun r _ => r
noncomputable def Fact.poly (f : Fact) : Poly := f.casesOn fun _ p => p
noncomputable def Lemma.hypotheses (l : Lemma) : List Fact := l.casesOn fun hs _ => hs
noncomputable def Lemma.goal (l : Lemma) : Fact := l.casesOn fun _ goal => goal
noncomputable def cited (lemmas : List Lemma) (k : Nat) := lemmas.getD k (.Claim [] nothing)
noncomputable def Fact.is (f : Fact) (r : Relation) := implies f.relation r
noncomputable def join (f g : Fact) (strict : Bool) (p : Poly) := cond (f.is .Ge && g.is .Ge) (F (cond strict .Gt .Ge) p) nothing
/-- A step that is not allowed gives 0 = 0, which helps no proof. -/
noncomputable def derive (lemmas : List Lemma) (facts : List Fact) (t : Term) : Fact := t.rec
  (fun k => facts.getD k nothing)
  (fun k => let f := facts.getD k nothing; cond (f.is .Ne) (F .Gt (mul f.poly f.poly)) nothing)
  (fun p => F .Ge (mul p p))
  (fun c => cond (c.beq 0) nothing (F .Gt (K c)))
  (fun q k => let f := facts.getD k nothing; cond (f.is .Eq) (F .Eq (mul q f.poly)) nothing)
  (fun k => cond (cited lemmas k).hypotheses.isEmpty (cited lemmas k).goal nothing)
  (fun _ _ f g => join f g (f.is .Gt || g.is .Gt) (add f.poly g.poly))
  (fun _ _ f g => join f g (f.is .Gt && g.is .Gt) (mul g.poly f.poly))
noncomputable def absurd (lemmas : List Lemma) (facts : List Fact) (t : Term) := let f := derive lemmas facts t; f.is .Gt && isZero f.poly

noncomputable def lookup (values : List Fraction) (i : Nat) :=
  let f := values.getD i (Q O 1); Q f.above (f.casesOn fun _ d => d.pred : Nat).succ
noncomputable def compose (values : List Fraction) (p : Poly) : Fraction :=
  p.rec (Q O 1) (fun c => Q (K c) 1) fun i _ _ a b => a.add ((lookup values i).mul b)
/-- With no values, the variables stay as they are. -/
noncomputable def substitute (values : List Fraction) (f : Fact) := cond values.isEmpty f (F f.relation (compose values f.poly).above)

inductive Step
  | Deduce (fact : Fact) (term : Term) | Instance (fact : Fact) (index : Nat) (values : List Fraction) (premises : List Nat)
noncomputable def allFollow (facts : List Fact) (values : List Fraction) (hs : List Fact) : List Nat → Bool :=
  hs.rec (fun _ => true) fun h _ rest ks => follows (facts.getD (ks.headD 0) nothing) (substitute values h) && rest ks.tail
noncomputable def argue (lemmas : List Lemma) (conclusion : Term) (steps : List Step) : List Fact → Bool :=
  steps.rec (absurd lemmas · conclusion) fun step _ rest facts => step.casesOn
    (fun f t => absurd lemmas (f.negation :: facts) t && rest (f :: facts))
    fun f k values premises => allFollow facts values (cited lemmas k).hypotheses premises &&
      follows (substitute values (cited lemmas k).goal) f && rest (f :: facts)
noncomputable def proves (lemmas : List Lemma) (l : Lemma) (steps : List Step) (conclusion : Term) :=
  argue lemmas conclusion steps (l.goal.negation :: l.hypotheses.reverse)

noncomputable def known (facts : List Fact) (f : Fact) := (F .Gt (K 1) :: facts).any (follows · f)
noncomputable def defining (facts : List Fact) (v f : Fraction) : Operation → List Fact
  | .Reciprocal => cond (known facts (F .Ne f.above)) [F .Eq ((v.mul f).sub (Q (K 1) 1)).above] []
/- if cases -/
  | .Absolute => [F .Eq ((v.mul v).sub (f.mul f)).above, F .Ge v.above]
  | .Slack r => cond (implies .Gt r) [F r v.above] []
/-- The product that vanishes if one of the alternatives holds. Each takes the next of the `slacks`, unless it is an equation. -/
noncomputable def product (leaf : Nat → Option Fraction) (table : Table) : List Comparison → Table → Option Fraction
  | [], _ => some (Q (K 1) 1)
  | c :: cs, slacks => cond (implies c.normal.1 .Eq)
      (both (lower leaf table c.normal.2) (product leaf table cs slacks) fun f g => some (f.mul g))
      (one (lower leaf table c.normal.2) fun f =>
        both (find (.Slack c.normal.1) f slacks) (product leaf table cs slacks.tail) fun s g => some ((f.sub s).mul g))
/- end -/
noncomputable def premise (leaf : Nat → Option Fraction) (table : Table) : List Comparison → Option Fact
  | [] => some (F .Ge (K (-1)))
  | [c] => factOf leaf table c
/- if cases -/
  | cs => (product leaf table cs (table.take (cs.countP (!implies ·.normal.1 .Eq))).reverse).map (F .Eq ·.above)
/- else -/
  | _ => none
/- end -/
noncomputable def applied (lemmas : List Lemma) (facts : List Fact) (k : Nat) :=
  cond ((cited lemmas k).hypotheses.all (known facts)) (cited lemmas k).goal nothing
/-- What each new variable stands for. The expressions have only the other variables. -/
abbrev Definitions := List (Nat × Operation × Expr)
noncomputable def old (new : Definitions) (i : Nat) := (new.lookup i).elim (some (unknown i)) fun _ => none
/-- The alternatives are denied, and the facts or the lemma `k` contradict that. -/
noncomputable def entails (lemmas : List Lemma) (leaf : Nat → Option Fraction) (cs : List Comparison)
    (k : Nat) (table : Table) (facts : List Fact) : Bool :=
  let denied := cs.map fun c => ((factOf leaf table c).map negation).getD nothing
  let facts := denied ++ facts
  (denied ++ [applied lemmas facts k]).any (known facts ·.negation)
noncomputable def concludes (lemmas : List Lemma) (new : Definitions) (leaf : Nat → Option Fraction) (goal : List Comparison)
    (items : List Item) : Table → List Fact → Bool := items.rec (entails lemmas leaf goal 0)
  fun item _ rest table facts => item.casesOn
    (fun cs => rest table ((premise leaf table cs).getD nothing :: facts))
    (fun i => (new.lookup i).any fun own => (lower leaf table own.2).any fun f =>
      rest ((own.1, f, i) :: table) (defining facts (unknown i) f own.1 ++ facts))
    (fun k => rest table (applied lemmas facts k :: facts))
    fun cs k => entails lemmas leaf cs k table facts && rest table facts

inductive Values (R : Type _) | Leaf (value : R) | Branch (split : Nat) (before after : Values R)
noncomputable def Values.get {R : Type _} : Values R → Nat → R
  | Leaf value, _ => value | Branch split before after, i => cond (split.ble i) (after.get i) (before.get i)
/- proofs -/

theorem cited_valid {lemmas} (valid : All (Lemma.Valid k) lemmas) (n) :
    (∀ f ∈ (cited lemmas n).hypotheses, f.holds x) → (cited lemmas n).goal.holds x := by
  induction lemmas generalizing n with
  | nil => exact fun _ => rfl
  | cons l _ ih => cases n; cases l; exact valid.1 x; exact ih valid.2 _
theorem guarded {c : Bool} {f : Fact} (h : c → f.holds x) : (cond c f nothing).holds x := by_cond h fun _ => rfl
theorem Fact.holds.as {f : Fact} {r} (own : f.holds x) (h : f.is r) : r.holds (eval x f.poly) := by cases f; exact implies_holds h own
theorem join_holds {f g : Fact} {strict p} (hf : f.holds x) (hg : g.holds x)
    (weak : k.le k.zero (eval x f.poly) → k.le k.zero (eval x g.poly) → k.le k.zero (eval x p))
    (strong : strict = true → k.le k.zero (eval x f.poly) → k.le k.zero (eval x g.poly) → k.lt k.zero (eval x p)) : (join f g strict p).holds x :=
  guarded fun h => have one := hf.as (both_true h).1; have two := hg.as (both_true h).2
    by_cond (P := fun r => (F r p).holds x) (strong · one two) fun _ => weak one two
theorem by_sign {P : k.R → Prop} (h : k.le k.zero a) (positive : k.lt k.zero a → P a) (zero : P k.zero) : P a :=
  (le_iff.mp h).elim positive (Eq.subst (motive := P) · zero)
theorem add_weak (ha : k.lt k.zero a) (hb : k.le k.zero b) : k.lt k.zero (k.add a b) :=
  by_sign (P := fun b => k.lt k.zero (k.add a b)) hb (add_pos ha) (by rwa [add_zero])
theorem derive_holds {lemmas facts} (valid : All (Lemma.Valid k) lemmas) (all : ∀ f ∈ facts, Fact.holds x f) (t) :
    (derive lemmas facts t).holds x := by
  have each := getD_holds all (d := nothing) rfl
  have product (r : Relation) {p q} (h : r.holds (k.mul (eval x p) (eval x q))) : (F r (mul q p)).holds x := (congrArg r.holds (eval_mul q p)).mpr h
  have vanishing {a b} (h : a = k.zero) : k.mul a b = k.zero := (congrArg (k.mul · b) h).trans (zero_mul b)
  induction t with
  | Use n => exact each n
  | Twice n => exact guarded fun h => product .Gt (square_pos ((each n).as h))
  | Square p => exact product .Ge (le_iff.mpr ((Classical.em _).symm.imp square_pos fun h => (vanishing h).symm))
  | Const c => cases c; rfl; exact cast_pos (Nat.succ_pos _)
  | Multiple q n => exact guarded fun h => product .Eq (vanishing ((each n).as h))
  | Cite n => exact guarded fun h => cited_valid valid n fun _ inside => (List.not_mem_nil (List.isEmpty_iff.mp h ▸ inside)).elim
  | Plus a b ha hb =>
    refine join_holds ha hb (fun one two => ?_) fun e one two => ?_ <;> rw [eval_add]
    · exact by_sign (P := fun a => k.le k.zero (k.add a _)) one (weakly <| add_weak · two) (by rwa [zero_add])
    · refine (Bool.or_eq_true_iff.mp e).elim (fun e => add_weak (ha.as e) two) fun e => ?_
      rw [add_comm]; exact add_weak (hb.as e) one
  | Times a b ha hb =>
    refine join_holds ha hb (fun one two => product .Ge ?_) fun e _ _ => product .Gt ((holds_scaled (ha.as (both_true e).1)).mpr (hb.as (both_true e).2))
    exact (le_iff.mp one).elim (fun h => (holds_scaled (r := .Ge) h).mpr two) fun h => le_iff.mpr (.inr (vanishing h.symm).symm)
theorem not_absurd {lemmas facts t} (valid : All (Lemma.Valid k) lemmas) (all : ∀ f ∈ facts, Fact.holds x f)
    (h : absurd lemmas facts t) : False :=
  ne_of_lt ((derive_holds valid all t).as (both_true h).1) (eval_zero (both_true h).2)
theorem substitute_holds (x : Nat → k.R) (values) : ∃ y : Nat → k.R, ∀ f, (substitute values f).holds x ↔ f.holds y := by
  cases values with
  | nil => exact ⟨x, fun _ => Iff.rfl⟩
  | cons v values =>
    refine ⟨fun i => (lookup (v :: values) i).value x, fun f => f.casesOn fun r p => Stands.holds ?_⟩
    exact p.rec (whole rfl) (fun _ => whole rfl) fun _ _ _ ha hb => ha.add ((value_stands ..).mul hb)
theorem learn {f facts} (own : Fact.holds x f) (all : ∀ f ∈ facts, Fact.holds x f) : ∀ g ∈ f :: facts, Fact.holds x g :=
  List.forall_mem_cons.mpr ⟨own, all⟩
theorem no_facts : ∀ f ∈ [], Fact.holds x f := fun _ h => (List.not_mem_nil h).elim
theorem argue_fails {lemmas conclusion steps facts} (valid : All (Lemma.Valid k) lemmas) (all : ∀ f ∈ facts, Fact.holds x f)
    (h : argue lemmas conclusion steps facts) : False := by
  induction steps generalizing facts with
  | nil => exact not_absurd valid all h
  | cons step steps ih =>
    cases step with
    | Deduce f t =>
      refine ih (learn (Classical.byContradiction fun no => ?_) all) (both_true h).2
      exact not_absurd valid (learn (negation_iff.mpr no) all) (both_true h).1
    | Instance f n values premises =>
      have ⟨y, same⟩ := substitute_holds x values; have own := both_true (both_true h).1
      refine ih (learn (follows_holds own.2 ((same _).mpr (cited_valid valid n ?_))) all) (both_true h).2
      exact List.rec (motive := fun hs => ∀ ks, allFollow facts values hs ks → ∀ f ∈ hs, f.holds y) (fun _ _ => no_facts)
        (fun _ _ ih _ h => learn ((same _).mp (follows_holds (both_true h).1 (getD_holds all (d := nothing) rfl _))) (ih _ (both_true h).2))
        _ _ own.1
theorem proves_valid (lemmas l steps conclusion) (valid : All (Lemma.Valid k) lemmas) (h : proves lemmas l steps conclusion) :
    l.Valid k := by
  cases l; refine fun x assumed => Classical.byContradiction fun denied => ?_
  exact argue_fails valid (learn (negation_iff.mpr denied) fun f h => assumed f (List.mem_reverse.mp h)) h

variable {y : Nat → k.R} {leaf : Nat → Option Fraction}
/- if cases -/
theorem product_gives {table} (leaves : ∀ i, Gives x (y i) (leaf i)) (sound : Table.Sound x table) (cs) : ∀ slacks, Table.Sound x slacks →
    ∃ a, Gives x a (product leaf table cs slacks) ∧ (OneOf y cs → a = k.zero) := by
  induction cs with
  | nil => exact fun _ _ => ⟨_, .some (whole rfl), False.elim⟩
  | cons c cs ih =>
    intro slacks own; have first := lower_gives leaves sound c.normal.2
    have vanishes {a b : k.R} (one : c.normal.1.holds (c.normal.2.value y) → a = k.zero) (two : OneOf y cs → b = k.zero) (h : OneOf y (c :: cs)) :
        k.mul a b = k.zero :=
      (oneOf_cons.mp h).elim (fun h => one ((normal_holds c).mpr h) ▸ zero_mul b) fun h => two h ▸ mul_zero a
    refine by_cond (P := fun found => ∃ a, Gives x a found ∧ (OneOf y (c :: cs) → a = k.zero)) (fun e => ?_) fun _ => ?_
    · have ⟨a, rest, zero⟩ := ih slacks own
      exact ⟨_, first.bind fun _ f => rest.bind fun _ g => .some (f.mul g), vanishes (implies_holds e) zero⟩
    · have ⟨a, rest, zero⟩ := ih slacks.tail fun e h => own e (List.mem_of_mem_tail h)
      refine ⟨_, first.bind fun _ f => (find_gives f own).bind fun _ s => rest.bind fun _ g => .some ((f.sub s).mul g), ?_⟩
      exact vanishes (fun h => sub_zero.mpr (if_pos h).symm) zero
/- end -/
theorem or_nothing {found : Option Fact} (h : ∀ f, found = some f → f.holds x) : (found.getD nothing).holds x := by
  cases found; rfl; exact h _ rfl
theorem premise_holds {table cs} (leaves : ∀ i, Gives x (y i) (leaf i)) (sound : Table.Sound x table) (h : OneOf y cs) : ((premise leaf table cs).getD nothing).holds x := by
  refine or_nothing fun f e => ?_; rcases cs with _ | ⟨c, _ | _⟩
  · exact h.elim
  · exact (factOf_holds leaves sound e).mpr h
/- if cases -/
  · obtain ⟨f, found, rfl⟩ := Option.map_eq_some_iff.mp e
    refine (product_gives leaves sound _ _ ?_).elim fun _ own => (own.1 f found).holds.mpr (own.2 h)
    exact fun e h => sound e (List.mem_of_mem_take (List.mem_reverse.mp h))
/- else -/
  · cases e
/- end -/
theorem known_holds {facts} {own : Fact} (all : ∀ f ∈ facts, Fact.holds x f) (h : known facts own) : own.holds x :=
  (List.any_eq_true.mp h).elim fun f h => follows_holds h.2 (learn (f := F .Gt (K 1)) (cast_pos Nat.one_pos) all f h.1)
theorem applied_holds {lemmas facts} (valid : All (Lemma.Valid k) lemmas) (all : ∀ f ∈ facts, Fact.holds x f) (n) :
    (applied lemmas facts n).holds x :=
  guarded fun h => cited_valid valid n fun f inside => known_holds all (List.all_eq_true.mp h f inside)
theorem defining_holds {facts op} (all : ∀ f ∈ facts, Fact.holds x f) (hf : Stands x a f) (hg : Stands x (op.value a) g) :
    ∀ own ∈ defining facts g f op, own.holds x := by
  cases op with
  | Reciprocal =>
    refine by_cond (P := (∀ own ∈ ·, Fact.holds x own)) (fun h => learn (((hg.mul hf).sub (whole rfl)).holds.mpr ?_) no_facts) fun _ => no_facts
    exact sub_zero.mpr ((mul_comm ..).trans (cancel ((hf.holds (r := .Ne)).mp (known_holds all h))))
/- if cases -/
  | Absolute =>
    suffices k.mul (k.abs a) (k.abs a) = k.mul a a ∧ k.le k.zero (k.abs a) from
      learn (((hg.mul hg).sub (hf.mul hf)).holds.mpr (sub_zero.mpr this.1)) (learn (hg.holds.mpr this.2) no_facts)
    rcases abs_eq a with ⟨h, e⟩ | ⟨h, e⟩ <;> rw [e]; exact ⟨rfl, h⟩; refine ⟨?_, weakly (neg_pos.mpr h)⟩
    rw [← neg_eq, mul_assoc, mul_left_comm a, ← mul_assoc, ← cast_mul]; exact one_mul _
  | Slack r =>
    refine by_cond (P := (∀ own ∈ ·, Fact.holds x own)) (fun h => learn (hg.holds.mpr ?_) no_facts) fun _ => no_facts
    refine (Classical.em (r.holds a)).elim (fun own => (congrArg r.holds (if_pos own)).mpr own) fun no => ?_
    exact (congrArg r.holds (if_neg no)).mpr (implies_holds h (cast_pos Nat.one_pos))
/- end -/

theorem entails_holds {lemmas cs n table facts} (valid : All (Lemma.Valid k) lemmas)
    (leaves : ∀ i, Gives x (y i) (leaf i)) (sound : Table.Sound x table)
    (all : ∀ f ∈ facts, Fact.holds x f) (h : entails lemmas leaf cs n table facts) : OneOf y cs := by
  refine Classical.byContradiction fun no => ?_
  have denied : ∀ f ∈ cs.map fun c => ((factOf leaf table c).map negation).getD nothing, f.holds x := by
    refine List.forall_mem_map.mpr fun c inside => or_nothing fun _ found => ?_
    obtain ⟨f, e, rfl⟩ := Option.map_eq_some_iff.mp found
    exact negation_iff.mpr fun own => no (oneOf_any inside ((factOf_holds leaves sound e).mp own))
  have all := List.forall_mem_append.mpr ⟨denied, all⟩
  obtain ⟨f, inside, h⟩ := List.any_eq_true.mp h
  exact negation_iff.mp (known_holds all h)
    (List.forall_mem_append.mpr ⟨denied, learn (applied_holds valid all n) no_facts⟩ f inside)
theorem concludes_holds {lemmas new items goal table facts} (valid : All (Lemma.Valid k) lemmas) (leaves : ∀ i, Gives x (y i) (leaf i))
    (defined : ∀ i own, new.lookup i = some own → x i = own.1.value (own.2.value y))
    (sound : Table.Sound x table) (all : ∀ f ∈ facts, Fact.holds x f) (h : concludes lemmas new leaf goal items table facts) :
    Statement y goal items := by
  induction items generalizing table facts with
  | nil => exact entails_holds valid leaves sound all h
  | cons item items ih =>
    cases item with
    | Assume cs => exact fun own => ih sound (learn (premise_holds leaves sound own) all) h
    | Apply n => exact ih sound (learn (applied_holds valid all n) all) h
    | Conclude cs n =>
      exact ⟨entails_holds valid leaves sound all (both_true h).1, ih sound all (both_true h).2⟩
    | Define i =>
      obtain ⟨own, listed, h⟩ := (Option.any_eq_true _ _).mp h; obtain ⟨f, found, h⟩ := (Option.any_eq_true _ _).mp h
      have hf := lower_gives leaves sound _ f found; have same := defined i own listed
      exact ih (List.forall_mem_cons.mpr ⟨⟨_, hf, same⟩, sound⟩)
        (List.forall_mem_append.mpr ⟨defining_holds all hf (same ▸ unknown_stands i), all⟩) h
theorem proved (y : Values k.R) (lemmas new items goal) (valid : All (Lemma.Valid k) lemmas)
    (h : concludes lemmas new (old new) goal items [] []) : Statement y.get goal items := by
  let x i := (new.lookup i).elim (y.get i) fun own => own.1.value (own.2.value y.get)
  refine concludes_holds (x := x) valid (fun i => ?_) (fun i _ e => congrArg (Option.elim · _ _) e) no_table no_facts h
  unfold old; cases e : new.lookup i
  · exact .some ((unknown_stands i).of (congrArg (Option.elim · (y.get i) _) e).symm)
  · exact .none
